import assert from "node:assert/strict";
import { once } from "node:events";
import { type TestContext, test } from "node:test";
import { Deferred } from "../src/async.js";
import { type AgentHandler, textOf } from "../src/node.js";
import { Home, record } from "./harness.js";

const APPROVAL = "item/commandExecution/requestApproval";

async function setUp(t: TestContext, run: AgentHandler) {
  const home = new Home(t);
  const [bot, editor] = await Promise.all([home.spawn(), home.spawn()]);
  await bot.attachAgent({ name: "bot" }, run);
  return { home, editor, threadId: await record(editor) };
}

test("a turn streams, and ends with its items", async (t) => {
  const { editor, threadId } = await setUp(t, (turn) => turn.say(["You said ", turn.text]));
  const turn = await editor.startTurn({ threadId, input: "hello" });
  const deltas = [];
  const methods = [];
  for await (const { method, params } of turn) {
    methods.push(method);
    if (method === "item/agentMessage/delta") deltas.push(params.delta);
  }
  assert.deepEqual(deltas, ["You said ", "hello"]);
  assert.deepEqual([methods[0], methods.at(-1)], ["turn/started", "turn/completed"]);
  const { status, text, items } = await turn.result();
  assert.deepEqual([status, text], ["completed", "You said hello"]);
  assert.deepEqual(
    items.map((item) => item.type),
    ["userMessage", "agentMessage"],
  );
});

test("a message sent twice is answered once, on a thread not yet subscribed to", async (t) => {
  let runs = 0;
  const { home, threadId } = await setUp(t, (turn) => turn.say(`run ${++runs}`));
  const other = await home.spawn();
  const message = { threadId, input: "hello", clientUserMessageId: "once" };
  const first = await (await other.startTurn(message)).result();
  const second = await (await other.startTurn(message)).result();
  assert.deepEqual([second.id, second.text, runs], [first.id, "run 1", 1]);
});

test("an agent that throws fails its turn", async (t) => {
  const { editor, threadId } = await setUp(t, () => Promise.reject(new Error("out of ideas")));
  const { status, error } = await (await editor.startTurn({ threadId, input: "go" })).result();
  assert.deepEqual([status, error?.message], ["failed", "out of ideas"]);
});

test("the first answer to an approval wins, and withdraws the question from the others", async (t) => {
  const { home, editor, threadId } = await setUp(t, async (turn) => {
    const { decision } = await turn.ask(APPROVAL, { itemId: "c1", command: "make clean" });
    await turn.say(String(decision));
  });
  const [slow, silent] = await Promise.all([home.spawn(), home.spawn()]);
  const asked = new Deferred<AbortSignal>();
  slow.handle(APPROVAL, async (_, { signal }) => {
    asked.resolve(signal);
    await once(signal, "abort");
    return { decision: "decline" };
  });
  editor.handle(APPROVAL, async ({ command }) => {
    await asked.promise;
    return { decision: command === "make clean" ? "accept" : "cancel" };
  });
  for (const client of [slow, silent]) await client.call("thread/resume", { threadId });

  assert.equal(
    (await (await editor.startTurn({ threadId, input: "tidy" })).result()).text,
    "accept",
  );
  await slow.call("thread/read", { threadId });
  assert.ok((await asked.promise).aborted);
});

test("the editor runs a tool, and its failure reaches the agent", async (t) => {
  const { editor, threadId } = await setUp(t, async (turn) => {
    const call = (tool: string) =>
      turn.ask("item/tool/call", { callId: tool, tool, namespace: null, arguments: {} });
    const [part] = (await call("selection")).contentItems;
    await turn.say(part?.type === "inputText" ? part.text : "");
    await call("broken");
  });
  editor.handle("item/tool/call", ({ tool }) => {
    if (tool === "broken") throw new Error("no such buffer");
    return { success: true, contentItems: [{ type: "inputText", text: "line 3" }] };
  });
  const { text, error } = await (await editor.startTurn({ threadId, input: "look" })).result();
  assert.equal(text, "line 3");
  assert.match(error?.message ?? "", /no such buffer/);
});

test("steering reaches the agent", async (t) => {
  const { editor, threadId } = await setUp(t, async (turn) => {
    const added = new Deferred<string>();
    turn.onSteer = (input) => added.resolve(textOf(input));
    await turn.say(await added.promise);
  });
  const turn = await editor.startTurn({ threadId, input: "go" });
  await turn.steer("faster");
  assert.equal((await turn.result()).text, "faster");
});

test("aborting a turn interrupts it, and aborts its agent", async (t) => {
  const started = new Deferred<void>();
  const stopped = new Deferred<void>();
  const { editor, threadId } = await setUp(t, async ({ signal }) => {
    started.resolve();
    await once(signal, "abort");
    stopped.resolve();
  });
  const controller = new AbortController();
  const turn = await editor.startTurn({ threadId, input: "go" }, { signal: controller.signal });
  await started.promise;
  controller.abort();
  await assert.rejects(turn.result(), { name: "AbortError" });
  await stopped.promise;
  assert.equal(
    (await editor.call("thread/turns/list", { threadId })).data[0]?.status,
    "interrupted",
  );
});
