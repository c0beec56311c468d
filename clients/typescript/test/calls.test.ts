import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ConnectionError, connect, spawn, ThreadleError, VERSION } from "../src/node.js";
import { agent, BINARY, Home, record, user } from "./harness.js";

test("the package, the client and the server have one version", async (t) => {
  const client = await new Home(t).spawn();
  const manifest = JSON.parse(readFileSync(join(import.meta.dirname, "../package.json"), "utf8"));
  assert.deepEqual([manifest.version, client.server.threadleVersion], [VERSION, VERSION]);
});

test("text survives stdio, whatever its size and separators", async (t) => {
  const client = await new Home(t).spawn();
  const text = `a\u2028b\u0000c\r\n${"🧵".repeat(200_000)}`;
  const threadId = await record(client, [agent(text)]);
  const { thread } = await client.call("thread/read", { threadId, includeTurns: true });
  const item = thread.turns[0]?.items[0];
  assert.equal(item?.type === "agentMessage" && item.text, text);
});

test("a refusal is a ThreadleError with a kind", async (t) => {
  const client = await new Home(t).spawn();
  const threadId = await record(client, [user("hello")]);
  const stale = client.call("turn/record", { threadId, items: [agent("hi")], expectedSeq: 0 });
  await assert.rejects(
    stale,
    (error) => error instanceof ThreadleError && error.kind === "conflict",
  );
  await assert.rejects(client.startTurn({ threadId, input: "anyone?" }), {
    kind: "noAgent",
    code: -32600,
  });
});

test("paginate walks every page, in order", async (t) => {
  const client = await new Home(t).spawn();
  const texts = Array.from({ length: 25 }, (_, n) => `message ${n}`);
  const threadId = await record(client, texts.map(agent));
  const read = [];
  for await (const { item } of client.paginate("thread/items/list", { threadId, limit: 10 })) {
    if (item.type === "agentMessage") read.push(item.text);
  }
  assert.deepEqual(read, texts);
});

test("an aborted call rejects with the reason, and the client goes on", async (t) => {
  const client = await new Home(t).spawn();
  const controller = new AbortController();
  const call = client.call("thread/list", {}, { signal: controller.signal });
  controller.abort(new Error("changed my mind"));
  await assert.rejects(call, /changed my mind/);
  await assert.rejects(
    client.call("thread/start", {}, { signal: controller.signal }),
    /changed my mind/,
  );
  assert.deepEqual((await client.call("thread/list")).data, []);
});

test("events follows one thread, and ends when the client is closed", async (t) => {
  const client = await new Home(t).spawn();
  const threadId = await record(client);
  const events = client.events({ threadId });
  await record(client, [agent("elsewhere")]);
  await client.call("turn/record", { threadId, items: [agent("here")] });
  await client.call("thread/read", { threadId });
  await client.close();
  const said = [];
  for await (const { method, params } of events) {
    if (method === "item/completed" && params.item.type === "agentMessage")
      said.push(params.item.text);
  }
  assert.deepEqual(said, ["here"]);
  await assert.rejects(client.call("thread/list"), ConnectionError);
});

test("a websocket takes its token, and refuses another", async (t) => {
  const home = new Home(t);
  const file = join(home.path, "token");
  writeFileSync(file, "sesame\n");
  const url = await home.listen("--ws-token-file", file);
  const client = await home.connect({ url, token: readFileSync(file, "utf8") });
  assert.deepEqual((await client.call("thread/list")).data, []);
  await assert.rejects(connect({ url, token: "barley" }), {
    name: "ConnectionError",
    message: /401/,
  });
});

test("a server that cannot start says why", async (t) => {
  const { env, path } = new Home(t);
  await assert.rejects(spawn({ command: join(path, "missing") }), {
    name: "ConnectionError",
    message: /install threadle/,
  });
  await assert.rejects(
    spawn({ command: BINARY, args: ["app-server", "--nonsense"], env }),
    /status 2.*--nonsense/s,
  );
});
