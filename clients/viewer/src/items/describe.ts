/** Items in a few words. */
import { type ThreadItem, textOf } from "threadle";
import { oneLine } from "../text/format";

const KINDS: Record<ThreadItem["type"], string> = {
  userMessage: "User",
  agentMessage: "Agent",
  hookPrompt: "Injected text",
  functionCallOutput: "Tool output",
  plan: "Plan",
  reasoning: "Reasoning",
  commandExecution: "Command",
  fileChange: "Edit",
  mcpToolCall: "MCP call",
  dynamicToolCall: "Tool call",
  collabAgentToolCall: "Agent call",
  subAgentActivity: "Sub-agent",
  webSearch: "Web search",
  imageView: "Viewed image",
  sleep: "Pause",
  imageGeneration: "Generated image",
  enteredReviewMode: "Review started",
  exitedReviewMode: "Review findings",
  contextCompaction: "Compaction",
  custom: "Custom",
  branchSummary: "Branch summary",
};

export function kindOf(type: string): string {
  return Object.hasOwn(KINDS, type) ? KINDS[type as ThreadItem["type"]] : type;
}

/** Markdown's first words, without their marks. */
export function plain(markdown: string): string {
  return oneLine(markdown.slice(0, 400).replace(/(?<![\w/])\*\*(\w[^*\n]*)\*\*|`|^#+ /gm, "$1"));
}

export function gist(item: ThreadItem): string {
  switch (item.type) {
    case "userMessage":
      return plain(textOf(item.content)) || kindOf(item.type);
    case "agentMessage":
    case "plan":
      return plain(item.text);
    case "commandExecution":
      return oneLine(item.command);
    default:
      return kindOf(item.type);
  }
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

/** The arguments that say most about a call, across the common harnesses' tools. */
const TELLING = [
  "command",
  "cmd",
  "pattern",
  "query",
  "file_path",
  "filePath",
  "path",
  "url",
  "description",
];

export function gistOfArguments(args: unknown): string {
  if (typeof args === "string") return oneLine(args);
  const fields = fieldsOf(args);
  const values = [...TELLING.map((name) => fields[name]), ...Object.values(fields)];
  return oneLine(values.find((value) => typeof value === "string") ?? "");
}

export interface Step {
  text: string;
  done: boolean;
}

/** The list in a call to one of the common harnesses' to-do tools. */
export function stepsOf(args: unknown): Step[] | undefined {
  const { todos, plan } = fieldsOf(args);
  const list = todos ?? plan;
  if (!Array.isArray(list)) return undefined;
  const steps = list.map(fieldsOf).flatMap(({ content, step, status }) => {
    const text = content ?? step;
    return typeof text === "string" ? [{ text, done: status === "completed" }] : [];
  });
  return steps.length > 0 && steps.length === list.length ? steps : undefined;
}
