/** What the user can do to a thread. */
import type { Client, UserInput } from "threadle";
import { go } from "../app/route";
import { connected, once } from "../ui/actions";
import { confirmed } from "../ui/confirm";
import { toast } from "../ui/toast";
import type { ItemRef, OpenThread } from "./openThread";
import { type Entry, keyOfRef } from "./transcript";

export function pin({ client }: OpenThread, item: ItemRef, pinned: boolean): Promise<void> {
  return once(`pin ${item.turnId} ${item.itemId}`, () =>
    connected(client).call("item/annotate", { ...item, pinned }),
  );
}

export function unarchive({ client, threadId }: OpenThread): Promise<void> {
  return once("unarchive", () => connected(client).call("thread/unarchive", { threadId }));
}

export function chooseAgent({ client, threadId }: OpenThread, agent: string): Promise<void> {
  return once(`agent ${agent}`, () =>
    connected(client).call("thread/settings/update", { threadId, agent }),
  );
}

/** Forks any thread of the family, at an item or at its head, and goes to the fork. */
export function fork(
  { client }: OpenThread,
  { threadId, itemId, turnId }: Partial<ItemRef> & { threadId: string },
): Promise<void> {
  return once("fork", async () => {
    const { name } = (await connected(client).call("thread/read", { threadId })).thread;
    const params = { threadId, lastItemId: itemId, turnId, excludeTurns: true, keepPins: true };
    const { thread } = await connected(client).call("thread/fork", params);
    go({ thread: thread.id });
    toast("Forked. You are in the new thread.");
    if (name)
      await client.call("thread/name/set", {
        threadId: thread.id,
        name: `${name.replace(/ \(fork\)$/, "")} (fork)`,
      });
  });
}

export function checkOut(open: OpenThread, item: ItemRef): Promise<void> {
  const { client, threadId } = open;
  return once("checkout", async () => {
    if (!(await mayMove(open, "Check out"))) return;
    const left = await lastItem(connected(client), threadId);
    await connected(client).call("thread/checkout", { ...item, keepPins: true });
    const now = await lastItem(client, threadId);
    go({ thread: threadId });
    if (!left || (now && keyOfRef(now) === keyOfRef(left)))
      return toast("The thread already ends here.");
    const undo = () =>
      once("undo", async () => (await mayMove(open, "Undo")) && returnTo(client, left));
    toast("Checked out. The path that you left is in the tree.", { undo });
  });
}

/** Sends `input` in place of a user's message. What followed that stays on a branch. */
export async function resend(
  open: OpenThread,
  { turnId, item }: Entry,
  input: UserInput[],
): Promise<boolean> {
  const { client, threadId } = open;
  if (!(await mayMove(open, "Send"))) return false;
  const left = await lastItem(connected(client), threadId);
  await connected(client).call("thread/checkout", {
    threadId,
    turnId,
    beforeItemId: item.id,
    keepPins: true,
  });
  try {
    await connected(client).call("turn/start", { threadId, input });
  } catch (error) {
    if (left) await returnTo(client, left);
    throw error;
  }
  go({ thread: threadId });
  return true;
}

/** Asks again after a turn has failed. If it had got anywhere, its work stays and the agent goes on. */
export function retry(open: OpenThread, last: Entry): Promise<void> {
  const { client, threadId } = open;
  const input: UserInput[] = [{ type: "text", text: "Go on from where you stopped." }];
  return once("retry", () =>
    last.item.type === "userMessage"
      ? resend(open, last, last.item.content)
      : connected(client).call("turn/start", { threadId, input }),
  );
}

async function mayMove({ client, runningTurn }: OpenThread, verb: string): Promise<boolean> {
  connected(client);
  const text =
    "The agent is still working. This stops it, and what it has done so far stays on a branch.";
  return !runningTurn || confirmed({ title: "Stop the running turn?", text, verb });
}

async function lastItem(client: Client, threadId: string): Promise<Required<ItemRef> | undefined> {
  const [last] = (
    await client.call("thread/items/list", { threadId, sortDirection: "desc", limit: 1 })
  ).data;
  return last && { threadId, turnId: last.turnId, itemId: last.item.id };
}

function returnTo(client: Client, end: ItemRef): Promise<unknown> {
  return connected(client).call("thread/checkout", { ...end, keepPins: true });
}
