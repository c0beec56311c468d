/** The `UIMessage`s on a thread's path. */
import type { UIMessage } from "ai";
import type { Client } from "../client.js";
import type { ItemInput, ThreadItem } from "../generated/index.js";
import { join, type Outline } from "./parts.js";

const OUTLINE = "ai/message";

export interface Stored {
  /** What stands for the message in its items' ids. */
  key: string;
  outline: Outline;
  message: UIMessage;
  /** The id of its first entry in `thread/messages/list`. */
  start: string;
}

/** It follows its message's items. A later one with the same key replaces it. */
export function outlineItem(key: string, outline: Outline): ItemInput {
  return { type: "custom", kind: OUTLINE, data: { key, outline } };
}

export async function readStored(client: Client, threadId: string): Promise<Stored[]> {
  const items = new Map<string, ThreadItem>();
  const outlines = new Map<string, { outline: Outline; start: string }>();
  let start: string | undefined;
  for await (const entry of client.paginate("thread/messages/list", { threadId, limit: 1000 })) {
    start ??= entry.id;
    for (const item of entry.messages as ThreadItem[]) {
      items.set(item.id, item);
      if (item.type !== "custom" || item.kind !== OUTLINE) continue;
      const { key, outline } = (item.data ?? {}) as { key?: string; outline?: Outline };
      if (key && outline)
        outlines.set(key, { outline, start: outlines.get(key)?.start ?? start ?? entry.id });
      start = undefined;
    }
  }
  return [...outlines].flatMap(([key, { outline, start }]) => {
    const message = join(outline, key, items);
    return message ? [{ key, outline, message, start }] : [];
  });
}
