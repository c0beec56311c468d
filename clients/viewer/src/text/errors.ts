/** The server's errors are written for programmers. These say what a person can do. */
import { ConnectionError, type ErrorKind, ThreadleError } from "threadle";

const ADVICE: Partial<Record<ErrorKind, string>> = {
  noAgent:
    "No agent is there to answer. Choose one that is running, or start one in a terminal with “threadle agent claude-code”.",
  archived: "This thread is archived. Unarchive it to change it.",
  forbidden: "This page’s token does not allow that.",
  busy: "The server is busy. Try again in a moment.",
  notFound: "It is not there any more, or this page’s token cannot see it.",
  cannotCompact: "The context cannot be made that small. Raise the target, or unpin some items.",
  storageFull: "The server’s disk is full, so nothing was stored. Free some space and try again.",
};

export function explain(error: unknown): string {
  if (error instanceof ConnectionError)
    return "The connection dropped. Check whether the change was made before you try again.";
  const advice = error instanceof ThreadleError && ADVICE[error.kind];
  return advice || sentence(error instanceof Error ? error.message : String(error));
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
