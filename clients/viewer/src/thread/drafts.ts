import { signal } from "@preact/signals";
import { applyDelta, type ClientEvent, type ThreadItem } from "threadle";
import { type Entry, keyOf, keyOfRef } from "./transcript";

const isWords = ({ type }: ThreadItem) => type === "agentMessage" || type === "reasoning";

/** The items that have started and not completed, with what was streamed of them. */
export class Drafts {
  readonly entries = signal<ReadonlyMap<string, Entry>>(new Map());
  /** The replies that were being written when the user added a message. The model may start again. */
  private readonly overtaken = new Set<string>();

  clear(): void {
    this.overtaken.clear();
    this.entries.value = new Map();
  }

  hear(event: ClientEvent): void {
    const { method, params } = event;
    const drafts = new Map(this.entries.value);
    const unstored = [...drafts].filter(
      ([, draft]) => isWords(draft.item) && !("seq" in draft && draft.seq != null),
    );
    if (method === "item/started" || method === "item/completed") {
      for (const [key, draft] of unstored) {
        if (params.item.type === "userMessage") this.overtaken.add(key);
        else if (isWords(params.item) && (this.overtaken.has(key) || isStoredAs(draft.item, event)))
          drafts.delete(key);
      }
      if (method === "item/started") drafts.set(keyOf(params), params);
      else drafts.delete(keyOf(params));
    } else if (method === "error" && params.willRetry) {
      for (const [key] of unstored) drafts.delete(key);
    } else if (method === "turn/completed") {
      this.overtaken.clear();
      drafts.clear();
    } else if ("itemId" in params && params.turnId) {
      const key = keyOfRef({ turnId: params.turnId, itemId: params.itemId });
      const draft = drafts.get(key);
      if (draft) drafts.set(key, { ...draft, item: applyDelta(draft.item, event) });
      this.overtaken.delete(key);
    } else {
      return;
    }
    this.entries.value = drafts;
  }
}

/** Whether an agent has stored the reply that it streamed, though under another id. */
function isStoredAs(draft: ThreadItem, { method, params }: ClientEvent): boolean {
  if (method !== "item/completed" || params.item.type !== "agentMessage") return false;
  return (
    draft.type === "agentMessage" && draft.text !== "" && params.item.text.startsWith(draft.text)
  );
}
