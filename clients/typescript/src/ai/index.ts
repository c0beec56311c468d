/** Chats of Vercel's AI SDK, kept as threads. This is `threadle/ai`. */
import type { LanguageModelUsage, UIMessage } from "ai";
import type { Client } from "../client.js";
import type { CompactionPolicy, ItemInput, ThreadItem } from "../generated/index.js";
import { join, type Split, split } from "./parts.js";
import { outlineItem, readStored, type Stored } from "./stored.js";

export interface ChatStoreOptions {
  /** Default: one that all stores share, of the local daemon. */
  client?: Client;
  /** The user whom the chats belong to. A chat's id need be unique only among theirs. */
  owner?: string;
  /** The policy that a new chat's thread gets. Its `contextWindow` is what `context` fits. */
  compaction?: CompactionPolicy;
}

export interface SaveOptions {
  /** The model calls that wrote the last message: `await result.steps`. Their usage is stored. */
  steps?: readonly { usage: LanguageModelUsage; response?: { modelId?: string } }[];
}

let shared: Promise<Client> | undefined;

/** Loads and saves `UIMessage`s. A chat is the thread whose `externalId` is its id. */
export class ChatStore<Message extends UIMessage = UIMessage> {
  constructor(private readonly options: ChatStoreOptions = {}) {}

  /** The connection. Close the shared one to let a script end. */
  async client(): Promise<Client> {
    if (this.options.client) return this.options.client;
    const known = shared;
    const client = await known?.catch(() => undefined);
    if (client && client.state !== "closed") return client;
    if (!shared || shared === known) shared = import("../node.js").then(({ spawn }) => spawn());
    return shared;
  }

  /** The chat's thread, which is created if need be. */
  async threadId(chatId: string): Promise<string> {
    const { owner, compaction } = this.options;
    const params = { externalId: chatId, owner, compaction, subscribe: false };
    return (await (await this.client()).call("thread/start", params)).thread.id;
  }

  /** The chat's messages, as they were saved. */
  async load(chatId: string): Promise<Message[]> {
    const stored = await readStored(await this.client(), await this.threadId(chatId));
    return stored.map(({ message }) => message as Message);
  }

  /** The messages to give `convertToModelMessages`: compacted, if they pass the window. */
  async context(chatId: string): Promise<Message[]> {
    const [client, threadId] = [await this.client(), await this.threadId(chatId)];
    const items = (await client.call("thread/context", { threadId })).items as ThreadItem[];
    const byId = new Map(items.map((item) => [item.id, item]));
    const stored = await readStored(client, threadId);
    const kept = stored.flatMap(({ key, outline }) => {
      const message = join(outline, key, byId);
      return message ? [{ key, message }] : [];
    });
    const at = items.findIndex((item) => item.type === "contextCompaction");
    const compaction = items[at];
    const messages = kept.map(({ message }) => message);
    if (compaction?.type === "contextCompaction" && compaction.summary) {
      const next = items[at + 1]?.id ?? "";
      const place = kept.findIndex(({ key }) => next === key || next.startsWith(`${key}.`));
      const text = `Summary of the earlier conversation:\n\n${compaction.summary}`;
      const summary: UIMessage = {
        id: compaction.id,
        role: "user",
        parts: [{ type: "text", text }],
      };
      messages.splice(place < 0 ? messages.length : place, 0, summary);
    }
    return messages as Message[];
  }

  /**
   * Makes the chat end with `messages`, and writes only what is new. A reply that was continued
   * grows in place. After an edit or a regenerated reply, what was there stays on a branch.
   */
  async save(
    chatId: string,
    messages: readonly Message[],
    { steps = [] }: SaveOptions = {},
  ): Promise<void> {
    const [client, threadId] = [await this.client(), await this.threadId(chatId)];
    let stored = await readStored(client, threadId);
    // The messages may be only the end of the chat.
    const offset = Math.max(
      stored.findIndex(({ key }) => key === messages[0]?.id),
      0,
    );
    const wanted = messages.map((message, index) => {
      const key = message.id || `message-${offset + index}`;
      return { key, ...split(message, key) };
    });
    if (new Set(wanted.map(({ key }) => key)).size < wanted.length) {
      throw new Error(`two messages of chat ${chatId} have the same id; give each its own`);
    }
    const left = stored.slice(offset).find((old, index) => {
      const news = wanted[index]?.key === old.key ? added(old, wanted[index]) : undefined;
      return !news || (news.length > 0 && old !== stored.at(-1));
    });
    if (left) {
      await client.call("thread/checkout", { threadId, beforeMessageId: left.start });
      stored = await readStored(client, threadId);
    }
    for (const [index, next] of wanted.entries()) {
      const old = stored[offset + index];
      const items = (old && added(old, next)) ?? next.items;
      if (items.length === 0 && same(old?.outline, next.outline)) continue;
      const startsTurn = !old && next.outline.role === "user";
      const calls = next === wanted.at(-1) ? steps : [];
      await write(
        client,
        threadId,
        [...items, outlineItem(next.key, next.outline)],
        startsTurn,
        calls,
      );
    }
  }

  /** Deletes the chat, with its branches. */
  async delete(chatId: string): Promise<void> {
    await (await this.client()).call("thread/delete", { threadId: await this.threadId(chatId) });
  }
}

/** JSON in which the order of members, which a request or a schema may change, does not count. */
function canonical(value: unknown): string {
  const sorted = (_: string, inner: unknown) =>
    inner && typeof inner === "object" && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner;
  return JSON.stringify(value, sorted);
}

const same = (one: unknown, other: unknown) => canonical(one) === canonical(other);

/** The items that `next` adds to a stored message. Nothing if it lacks any that are stored. */
function added(old: Stored, next: Split): ItemInput[] | undefined {
  const known = new Set(split(old.message, old.key).items.map(canonical));
  const news = next.items.filter((item) => !known.delete(canonical(item)));
  return known.size === 0 ? news : undefined;
}

async function write(
  client: Client,
  threadId: string,
  items: ItemInput[],
  startsTurn: boolean,
  steps: NonNullable<SaveOptions["steps"]>,
): Promise<void> {
  const model = steps.at(-1)?.response?.modelId;
  if (model) await client.call("thread/settings/update", { threadId, model });
  const page = { threadId, limit: 1, itemsView: "notLoaded" } as const;
  const turnId = startsTurn
    ? undefined
    : (await client.call("thread/turns/list", page)).data[0]?.id;
  if (!turnId) {
    await client.call("turn/record", { threadId, items, usage: total(steps) });
    return;
  }
  await client.call("turn/open", { threadId, turnId });
  let usage: unknown;
  try {
    await client.call("item/append", { threadId, turnId, items, usage: total(steps.slice(0, -1)) });
    // The usage reported last is taken for the size of the context.
    usage = total(steps.slice(-1));
  } finally {
    await client.call("turn/close", { threadId, turnId, usage });
  }
}

function total(steps: NonNullable<SaveOptions["steps"]>): Record<string, number> | undefined {
  if (steps.length === 0) return undefined;
  const sum = (count: (usage: LanguageModelUsage) => number | undefined) =>
    steps.reduce((all, { usage }) => all + (count(usage) ?? 0), 0);
  return {
    inputTokens: sum((usage) => usage.inputTokens),
    cachedInputTokens: sum((usage) => usage.inputTokenDetails.cacheReadTokens),
    cacheWriteInputTokens: sum((usage) => usage.inputTokenDetails.cacheWriteTokens),
    outputTokens: sum((usage) => usage.outputTokens),
    reasoningOutputTokens: sum((usage) => usage.outputTokenDetails.reasoningTokens),
  };
}
