/** Things that the user asks for. A slip must not repeat one, nor leave one to happen later. */
import type { Client } from "threadle";
import { explain } from "../text/errors";
import { toast } from "./toast";

/** The two clicks of a double click are at most this far apart, by the usual setting. */
export const DOUBLE_CLICK_MS = 500;

const underWay = new Set<string>();

/** Runs something, and tells the user if it fails. */
export async function attempt(action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    toast(explain(error), { failed: true });
  }
}

/** The same for a change, unless one of this name is under way or has only just ended. */
export async function once(name: string, change: () => Promise<unknown>): Promise<void> {
  if (underWay.has(name)) return;
  underWay.add(name);
  await attempt(change);
  setTimeout(() => underWay.delete(name), DOUBLE_CLICK_MS);
}

/** The client, for a write. A call would otherwise wait for the server, and run unwatched. */
export function connected(client: Client): Client {
  if (client.state === "open") return client;
  throw new Error("Not connected, so nothing was changed. Try again when the server is back.");
}

export function copy(text: string, confirmation: string): Promise<void> {
  return attempt(async () => {
    if (!navigator.clipboard)
      throw new Error("The browser allows copying only on localhost or https");
    await navigator.clipboard.writeText(text);
    toast(confirmation);
  });
}
