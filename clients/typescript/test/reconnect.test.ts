import assert from "node:assert/strict";
import { once } from "node:events";
import { type TestContext, test } from "node:test";
import { Channel, Deferred } from "../src/async.js";
import type { AgentHandler, Client, ClientEvent, ClientOptions } from "../src/node.js";
import { seqOf } from "../src/wire.js";
import { agent, Cable, Home, reaches, record } from "./harness.js";

/** An agent on a steady connection, and an editor on one that the test cuts. */
async function setUp(t: TestContext, run: AgentHandler = () => {}, options: ClientOptions = {}) {
  const home = new Home(t);
  const cable = await Cable.to(t, await home.listen());
  const editor = await home.connect({
    url: cable.url,
    reconnect: { maxDelayMs: 50, maxAttempts: 1000 },
    ...options,
  });
  const bot = await home.spawn();
  await bot.attachAgent({ name: "bot" }, run);
  const threadId = await record(editor);
  /** Cuts the editor off for as long as `meanwhile` takes. */
  const outage = async (meanwhile: () => Promise<unknown>) => {
    const noticed = reaches(editor, "reconnecting");
    cable.cut();
    await noticed;
    await meanwhile();
    const back = reaches(editor, "open");
    cable.mend();
    await back;
  };
  return { home, cable, editor, bot, threadId, outage };
}

function next(client: Client, wanted: (event: ClientEvent) => boolean): Promise<void> {
  return new Promise((resolve) => client.onEvent((event) => wanted(event) && resolve()));
}

const hears = (client: Client, text: string) =>
  next(
    client,
    ({ method, params }) => method === "item/agentMessage/delta" && params.delta.endsWith(text),
  );

/** Every durable change, and the streamed text of each item. */
async function digest(events: AsyncIterable<ClientEvent>) {
  const changes = [];
  const starts = [];
  const streamed: Record<string, string> = {};
  for await (const event of events) {
    const { method, params } = event;
    if (seqOf(event) !== undefined) changes.push(`${seqOf(event)} ${method}`);
    if (method === "item/started") starts.push(params.item.id);
    if (method === "item/agentMessage/delta")
      streamed[params.itemId] = (streamed[params.itemId] ?? "") + params.delta;
    if (method === "turn/completed") break;
  }
  return { changes, starts, streamed };
}

test("a connection killed mid-turn, twice, loses and repeats nothing", async (t) => {
  const pieces = new Channel<string>();
  const { home, editor, threadId, outage } = await setUp(t, async (turn) => {
    await turn.say(pieces);
    await turn.append([agent("first aside"), agent("second aside")]);
  });
  const witness = await home.spawn();
  await witness.call("thread/resume", { threadId });
  const expected = digest(witness.events({ threadId }));
  const say = (text: string, listener: Client) => {
    pieces.push(text);
    return hears(listener, text);
  };

  const turn = await editor.startTurn({ threadId, input: "count" });
  await say("one ", editor);
  await outage(() => say("two 🧵 ", witness));
  await say("three ", editor);
  await outage(async () => {
    await say("four", witness);
    pieces.end();
    await expected;
  });

  const heard = await digest(turn);
  assert.deepEqual(heard, await expected);
  assert.deepEqual(Object.values(heard.streamed), ["one two 🧵 three four"]);
  assert.equal((await turn.result()).items.length, 4);
});

test("a message whose reply was lost is sent again, and stored once", async (t) => {
  const ran = new Deferred<void>();
  const { cable, editor, threadId, outage } = await setUp(t, async (turn) => {
    await turn.say("done");
    ran.resolve();
  });
  cable.deafen();
  const starting = editor.startTurn({ threadId, input: "once" });
  await ran.promise;
  await outage(async () => {});
  assert.equal((await (await starting).result()).text, "done");
  assert.equal((await editor.call("thread/read", { threadId })).thread.turnCount, 1);
});

test("an open approval is asked again after a reconnection", async (t) => {
  const { editor, threadId, outage } = await setUp(t, async (turn) => {
    const { decision } = await turn.ask("item/fileChange/requestApproval", { itemId: "edit" });
    await turn.say(String(decision));
  });
  const asked = new Deferred<void>();
  let times = 0;
  editor.handle("item/fileChange/requestApproval", async (_, { signal }) => {
    if (++times > 1) return { decision: "accept" };
    asked.resolve();
    await once(signal, "abort");
    return { decision: "decline" };
  });
  const turn = await editor.startTurn({ threadId, input: "edit" });
  await asked.promise;
  await outage(async () => {});
  assert.equal((await turn.result()).text, "accept");
});

test("calls wait for the connection, and the list and the agent come back with it", async (t) => {
  const { editor, bot, outage } = await setUp(t);
  await editor.call("thread/list/subscribe");
  await editor.attachAgent({ name: "second" }, () => {});
  let waiting: Promise<{ data: { name: string }[] }> | undefined;
  await outage(async () => {
    waiting = editor.call("agent/list");
  });
  assert.ok((await waiting)?.data.some(({ name }) => name === "second"));
  await Promise.all([
    next(editor, ({ method }) => method === "thread/updated"),
    record(bot, [agent("new")]),
  ]);
});

test("a thread deleted meanwhile is reported", async (t) => {
  const { editor, bot, threadId, outage } = await setUp(t);
  const resyncs: string[] = [];
  editor.on("client/resync", (params) => resyncs.push(params.threadId));
  await outage(() => bot.call("thread/delete", { threadId }));
  assert.deepEqual(resyncs, [threadId]);
});

test("a client that gives up ends its turn with the reason", async (t) => {
  const wait: AgentHandler = ({ signal }) => once(signal, "abort");
  const { cable, editor, threadId } = await setUp(t, wait, { reconnect: { maxAttempts: 2 } });
  const turn = await editor.startTurn({ threadId, input: "go" });
  cable.cut();
  await assert.rejects(turn.result(), { name: "ConnectionError", message: /cannot connect/ });
  assert.equal(editor.state, "closed");
});

test("stdio outlives a daemon that is killed, and keeps its subscription", async (t) => {
  const home = new Home(t);
  const client = await home.spawn();
  const threadId = await record(client, [agent("before")]);
  const back = reaches(client, "open");
  process.kill(JSON.parse(await home.run("daemon", "status", "--json")).pid, "SIGKILL");
  await back;
  const heard = digest(client.events({ threadId }));
  await client.call("turn/record", { threadId, items: [agent("after")] });
  assert.equal((await heard).changes.length, 3);
});

test("a guard vetoes, and still does after an outage", async (t) => {
  const { editor, bot, threadId, outage } = await setUp(t);
  editor.handle("thread/changing", ({ operation }) => ({ allow: operation !== "fork" }));
  await editor.call("thread/guard", { threadId, timeoutMs: 60_000 });
  await outage(() => bot.call("thread/fork", { threadId }));
  await assert.rejects(bot.call("thread/fork", { threadId }), { kind: "vetoed" });

  await editor.call("thread/unguard", { threadId });
  await outage(async () => {});
  assert.equal((await bot.call("thread/fork", { threadId })).thread.forkedFromId, threadId);
});
