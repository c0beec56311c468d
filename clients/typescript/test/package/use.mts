// Compiled with `tsc --strict` and run in an empty project that has installed the packed package.
import { spawn, type ThreadItem, ThreadleError } from "threadle";

function textOf(item: ThreadItem): string | null {
  // @ts-expect-error: only some types of item have a text
  item.text;
  return item.type === "agentMessage" ? item.text : null;
}

const client = await spawn({ args: ["--no-daemon", "app-server"] });
await client.attachAgent({ name: "echo" }, (turn) => turn.say(turn.text));
const { thread } = await client.call("thread/start");
const turn = await client.startTurn({ threadId: thread.id, input: "hello" });
const said = (await turn.result()).items.map(textOf);
if (said.at(-1) !== "hello") throw new Error(`the agent said ${said}`);

// @ts-expect-error: `threadId` is required
const refusal = await client.call("thread/read", {}).catch((error: unknown) => error);
if (!(refusal instanceof ThreadleError) || refusal.kind !== "invalidParams") throw refusal;
await client.close();
