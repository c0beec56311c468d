// threadle's extension for Pi. `threadle setup pi` writes it, and replaces any edits.
//
// It records each session, writes its compactions with no model call, and offers the search tools.
// Where threadle gives no answer, Pi goes on as it would without it.

import { execFile } from "node:child_process";
import type {
  ExtensionAPI,
  ExtensionContext,
  SessionBeforeCompactEvent,
} from "@earendil-works/pi-coding-agent";

/** How to start threadle's MCP server. */
interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

const launch: Launch = { command: "threadle", args: ["mcp"], env: {} };

/** The hook gives up well before this by itself. */
const TIMEOUT_MS = 10_000;
const BYTES_PER_TOKEN = 4;
const LEAST_SUMMARY_BYTES = 4000;

export default function threadle(pi: ExtensionAPI): void {
  const record = async (_: unknown, context: ExtensionContext): Promise<void> => {
    await hook(context, { hook_event_name: "Stop" });
  };
  pi.on("agent_end", record);
  pi.on("session_compact", record);
  pi.on("session_shutdown", record);

  pi.on("session_start", (_, { sessionManager }) => {
    const transcript = sessionManager.getSessionFile();
    // Early versions of Pi have no MCP.
    if (transcript === undefined || typeof pi.registerMcpServer !== "function") return;
    const args = [...launch.args, "--transcript", transcript];
    pi.registerMcpServer("threadle", { ...launch, args, exposure: "direct" });
  });

  pi.on("session_before_compact", async (event, context) => {
    const summary = await summarise(event, context);
    if (summary === undefined) return;
    const { firstKeptEntryId, tokensBefore } = event.preparation;
    return { compaction: { summary, firstKeptEntryId, tokensBefore } };
  });
}

async function summarise(
  { preparation, customInstructions, signal }: SessionBeforeCompactEvent,
  context: ExtensionContext,
): Promise<string | undefined> {
  const { sessionManager } = context;
  // Straight after /tree, the file does not yet show which branch the session is on.
  if (sessionManager.getEntries().at(-1)?.id !== sessionManager.getLeafId()) return;
  const tokens = Math.min(preparation.settings.reserveTokens / 2, preparation.tokensBefore / 4);
  const max_bytes = Math.max(LEAST_SUMMARY_BYTES, Math.floor(tokens * BYTES_PER_TOKEN));
  const payload = { hook_event_name: "session_before_compact", max_bytes };
  const output = await hook(context, payload, signal);
  if (output === "") return;
  const { summary } = JSON.parse(output) as { summary: string };
  if (!customInstructions) return summary;
  return `${summary}\n## What the user asked to keep in mind\n${customInstructions}`;
}

/** Runs `threadle hook`, and gives what it printed: nothing, if it could not be run. */
function hook(context: ExtensionContext, event: object, signal?: AbortSignal): Promise<string> {
  const payload = {
    ...event,
    session_id: context.sessionManager.getSessionId(),
    transcript_path: context.sessionManager.getSessionFile(),
    cwd: context.cwd,
  };
  const options = { env: { ...process.env, ...launch.env }, timeout: TIMEOUT_MS, signal };
  return new Promise((resolve) => {
    const child = execFile(launch.command, ["hook"], options, (error, output) => {
      resolve(error ? "" : output);
    });
    child.stdin?.on("error", () => resolve("")).end(JSON.stringify(payload));
  });
}
