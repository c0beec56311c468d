/** The text of an item as it streams. */
import type { ThreadItem } from "./generated/index.js";
import type { ClientEvent } from "./wire.js";

type Delta = ClientEvent<
  | "item/agentMessage/delta"
  | "item/plan/delta"
  | "item/reasoning/summaryTextDelta"
  | "item/reasoning/textDelta"
  | "item/commandExecution/outputDelta"
>;
type ItemEvent = ClientEvent<"item/started" | "item/completed">;

/** `item` with the progress that `event` reports of it. Any other event leaves it as it is. */
export function applyDelta(item: ThreadItem, { method, params }: ClientEvent): ThreadItem {
  if (!("itemId" in params) || params.itemId !== item.id) return item;
  if (method === "item/agentMessage/delta" || method === "item/plan/delta") {
    const hasText = item.type === "agentMessage" || item.type === "plan";
    return hasText ? { ...item, text: item.text + params.delta } : item;
  }
  if (method === "item/reasoning/summaryTextDelta" && item.type === "reasoning") {
    return { ...item, summary: extend(item.summary, params.summaryIndex, params.delta) };
  }
  if (method === "item/reasoning/textDelta" && item.type === "reasoning") {
    return { ...item, content: extend(item.content, params.contentIndex, params.delta) };
  }
  if (method === "item/commandExecution/outputDelta" && item.type === "commandExecution") {
    return { ...item, aggregatedOutput: (item.aggregatedOutput ?? "") + params.delta };
  }
  if (method === "item/fileChange/patchUpdated" && item.type === "fileChange") {
    return { ...item, changes: params.changes };
  }
  return item;
}

function extend(parts: string[], index: number | undefined, delta: string): string[] {
  const at = Math.min(index ?? 0, parts.length);
  return [...parts.slice(0, at), (parts[at] ?? "") + delta, ...parts.slice(at + 1)];
}

/** The deltas that would build an item's text from nothing. */
function deltasOf({ params: { threadId, turnId, item } }: ItemEvent): Delta[] {
  const about = (delta: string) => ({ threadId, turnId, itemId: item.id, delta });
  switch (item.type) {
    case "agentMessage":
      return [{ method: "item/agentMessage/delta", params: about(item.text) }];
    case "plan":
      return [{ method: "item/plan/delta", params: about(item.text) }];
    case "commandExecution":
      return [
        { method: "item/commandExecution/outputDelta", params: about(item.aggregatedOutput ?? "") },
      ];
    case "reasoning":
      return [
        ...item.summary.map(
          (text, summaryIndex): Delta => ({
            method: "item/reasoning/summaryTextDelta",
            params: { ...about(text), summaryIndex },
          }),
        ),
        ...item.content.map(
          (text, contentIndex): Delta => ({
            method: "item/reasoning/textDelta",
            params: { ...about(text), contentIndex },
          }),
        ),
      ];
    default:
      return [];
  }
}

/** How far each text of one unfinished item has got. */
class Progress {
  /** Whether the connection dropped since the item started. */
  cut = false;
  private readonly delivered = new Map<string, number>();
  private readonly received = new Map<string, number>();

  /** The part of `event` that is news. */
  advance(event: Delta): Delta[] {
    const { method, params } = event;
    const part =
      "summaryIndex" in params
        ? params.summaryIndex
        : "contentIndex" in params
          ? params.contentIndex
          : 0;
    const text = `${method} ${part ?? 0}`;
    const start = this.received.get(text) ?? 0;
    const end = start + params.delta.length;
    const delivered = this.delivered.get(text) ?? 0;
    this.received.set(text, end);
    if (end <= delivered) return [];
    this.delivered.set(text, end);
    return [{ ...event, params: { ...params, delta: params.delta.slice(delivered - start) } }];
  }

  /** The text has been sent again from its start: what in it is news. */
  restart(event: ItemEvent): Delta[] {
    this.received.clear();
    return deltasOf(event).flatMap((delta) => this.advance(delta));
  }
}

/**
 * Mends one thread's streams after a reconnection. Deltas are not stored, so the server cannot
 * replay them: it starts an unfinished item again with its text so far, or completes it. This turns
 * either into the deltas that were missed.
 */
export class StreamMender {
  private readonly unfinished = new Map<string, Progress>();

  disconnected(): void {
    for (const progress of this.unfinished.values()) progress.cut = true;
  }

  /** The events to deliver in place of `event`. */
  mend(event: ClientEvent): ClientEvent[] {
    switch (event.method) {
      case "item/started": {
        const known = this.unfinished.get(event.params.item.id);
        if (known?.cut)
          return [...known.restart(event), ...(event.params.seq == null ? [] : [event])];
        const progress = new Progress();
        progress.restart(event);
        this.unfinished.set(event.params.item.id, progress);
        return [event];
      }
      case "item/completed": {
        const known = this.unfinished.get(event.params.item.id);
        this.unfinished.delete(event.params.item.id);
        return known?.cut ? [...known.restart(event), event] : [event];
      }
      case "item/agentMessage/delta":
      case "item/plan/delta":
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta":
      case "item/commandExecution/outputDelta":
        return this.unfinished.get(event.params.itemId)?.advance(event) ?? [event];
      case "turn/completed":
        this.unfinished.clear();
        return [event];
      default:
        return [event];
    }
  }
}
