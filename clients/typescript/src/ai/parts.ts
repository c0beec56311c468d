/**
 * A `UIMessage` as typed items, and back.
 *
 * Its text and its tool calls are stored once, as items. All else is in its outline: the message
 * with `null` wherever an item has the content. The outline's shape is frozen, since it is stored.
 */
import type { UIMessage } from "ai";
import type { ItemInput, ThreadItem } from "../generated/index.js";

/** The members of the SDK's many kinds of part that matter here. */
interface Part {
  type: string;
  text?: string | null;
  url?: string | null;
  mediaType?: string;
  toolName?: string;
  state?: string;
  input?: unknown;
  output?: unknown;
  errorText?: string | null;
}

export type Outline = Omit<UIMessage, "parts"> & { parts: Part[] };

export interface Split {
  /** In the order to store them. A tool call comes in progress, and again once it has ended. */
  items: ItemInput[];
  outline: Outline;
}

const RESULTS: Record<string, "completed" | "failed" | "declined" | undefined> = {
  "output-available": "completed",
  "output-error": "failed",
  "output-denied": "declined",
};

const isCall = (part: Part) =>
  (part.type === "dynamic-tool" || part.type.startsWith("tool-")) &&
  part.state !== "input-streaming";

const isImage = (part: Part) => part.type === "file" && part.mediaType?.startsWith("image/");

/** Whether the item of a user's or a system's message has this part. */
const isSaid = (part: Part, role: string) =>
  part.type === "text" || (role === "user" && isImage(part));

/** `key` stands for the message in its items' ids. */
export function split(message: UIMessage, key: string): Split {
  const parts = message.parts as Part[];
  if (message.role !== "assistant") {
    const said = parts.filter((part) => isSaid(part, message.role));
    const emptied = (part: Part) =>
      part.type === "text" ? { ...part, text: null } : { ...part, url: null };
    const outline = {
      ...message,
      parts: parts.map((part) => (said.includes(part) ? emptied(part) : part)),
    };
    return { items: [prompt(message.role, key, said)], outline };
  }
  const items: ItemInput[] = [];
  const results: ItemInput[] = [];
  const outlined = parts.map((part, index): Part => {
    const id = `${key}.${index}`;
    // The calls of one step run together, so all begin before any ends.
    if (!isCall(part)) items.push(...results.splice(0));
    if (part.type === "text") items.push({ type: "agentMessage", id, text: part.text ?? "" });
    else if (part.type === "reasoning")
      items.push({ type: "reasoning", id, summary: [part.text ?? ""] });
    else return isCall(part) ? splitCall(part, id, items, results) : part;
    return { ...part, text: null };
  });
  return { items: [...items, ...results], outline: { ...message, parts: outlined } };
}

function prompt(role: string, id: string, said: Part[]): ItemInput {
  if (role === "system") {
    const fragments = said.map((part) => ({ hookRunId: role, text: part.text ?? "" }));
    return { type: "hookPrompt", id, fragments };
  }
  const content = said.map((part) =>
    part.type === "text"
      ? { type: "text" as const, text: part.text ?? "" }
      : { type: "image" as const, url: part.url ?? "" },
  );
  return { type: "userMessage", id, content };
}

function splitCall(part: Part, id: string, calls: ItemInput[], results: ItemInput[]): Part {
  const tool =
    part.type === "dynamic-tool" ? (part.toolName ?? "") : part.type.slice("tool-".length);
  const call = { type: "dynamicToolCall", id, tool, arguments: part.input ?? null } as const;
  calls.push({ ...call, status: "inProgress" });
  const outline = { ...part };
  if (part.input !== undefined) outline.input = null;
  const status = RESULTS[part.state ?? ""];
  if (!status) return outline;

  let text = "";
  if (status === "failed") [text, outline.errorText] = [part.errorText ?? "", null];
  else if (typeof part.output === "string") [text, outline.output] = [part.output, "text"];
  else if (part.output !== undefined)
    [text, outline.output] = [JSON.stringify(part.output), "json"];
  const contentItems = [{ type: "inputText" as const, text }];
  results.push({ ...call, status, success: status === "completed", contentItems });
  return outline;
}

/** The message, less the parts whose items are not among `items`. Nothing if all of them are missing. */
export function join(
  outline: Outline,
  key: string,
  items: Map<string, ThreadItem>,
): UIMessage | undefined {
  if (outline.role !== "assistant") {
    const item = items.get(key);
    if (!item) return undefined;
    const said = contentOf(item);
    const parts = outline.parts.map((part) =>
      isSaid(part, outline.role)
        ? { ...part, [part.type === "text" ? "text" : "url"]: said.shift() ?? "" }
        : part,
    );
    return { ...outline, parts } as UIMessage;
  }
  const hasItem = (part: Part) => isCall(part) || part.type === "text" || part.type === "reasoning";
  const parts = outline.parts.flatMap((part, index) => {
    if (!hasItem(part)) return [part];
    const item = items.get(`${key}.${index}`);
    return item
      ? [isCall(part) ? joinCall(part, item) : { ...part, text: contentOf(item).join("") }]
      : [];
  });
  return outline.parts.some(hasItem) && !parts.some(hasItem)
    ? undefined
    : ({ ...outline, parts } as UIMessage);
}

function joinCall(outline: Part, item: ThreadItem): Part {
  const part = { ...outline };
  const text = contentOf(item).join("");
  if ("input" in part) part.input = item.type === "dynamicToolCall" ? item.arguments : {};
  if (part.errorText === null) part.errorText = text;
  if ("output" in part) part.output = part.output === "json" ? parsed(text) : text;
  return part;
}

/** Compaction and redaction leave a note in place of an output. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function contentOf(item: ThreadItem): string[] {
  switch (item.type) {
    case "userMessage":
      return item.content.map((part) =>
        part.type === "text" ? part.text : ("url" in part && part.url) || "",
      );
    case "hookPrompt":
      return item.fragments.map((fragment) => fragment.text);
    case "agentMessage":
      return [item.text];
    case "reasoning":
      return item.summary ?? [];
    case "dynamicToolCall":
      return (item.contentItems ?? []).map((part) => (part.type === "inputText" ? part.text : ""));
    default:
      return [];
  }
}
