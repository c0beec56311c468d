import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import {
  convertToModelMessages,
  generateId,
  simulateReadableStream,
  stepCountIs,
  streamText,
  tool,
  type UIMessage,
  validateUIMessages,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";
import { ChatStore, type ChatStoreOptions } from "../src/ai/index.js";
import { Home } from "./harness.js";

const inputSchema = z.object({ city: z.string() });
const tools = {
  weather: tool({ inputSchema, execute: async ({ city }) => ({ sky: `sleet in ${city}` }) }),
  book: tool({ inputSchema, needsApproval: true, execute: async ({ city }) => `booked ${city}` }),
  broken: tool({ inputSchema, execute: (): Promise<string> => Promise.reject(new Error("no")) }),
};

/** Each step of a reply is a text, or the names of the tools to call. */
function model(script: (string | string[])[]) {
  const usage = {
    inputTokens: { total: 100, noCache: 30, cacheRead: 60, cacheWrite: 10 },
    outputTokens: { total: 10, text: 6, reasoning: 4 },
  };
  const says = (kind: string, delta: string) =>
    ["start", "delta", "end"].map((phase) => ({ type: `${kind}-${phase}`, id: kind, delta }));
  const call = (toolName: string) => ({
    type: "tool-call",
    toolCallId: generateId(),
    toolName,
    input: '{"city":"Oslo"}',
  });
  return new MockLanguageModelV3({
    modelId: "stand-in",
    doStream: async () => {
      const step = script.shift() ?? assert.fail("the script has ended");
      const parts = Array.isArray(step)
        ? [...says("reasoning", "Let me see"), ...step.map(call)]
        : says("text", step);
      const finishReason = { unified: Array.isArray(step) ? "tool-calls" : "stop", raw: "" };
      const chunks = [...parts, { type: "finish", finishReason, usage }];
      return { stream: simulateReadableStream({ chunks: chunks as never[] }) };
    },
  });
}

const user = (id: string, text: string): UIMessage => ({
  id,
  role: "user",
  parts: [{ type: "text", text }],
});
const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

async function chat(t: TestContext, options: ChatStoreOptions = {}) {
  const client = await new Home(t).spawn();
  const chats = new ChatStore({ client, ...options });
  const threadId = await chats.threadId("trip");
  return {
    client,
    chats,
    threadId,
    /** A route's handler, as the manual has it. Gives the messages that the browser ends with. */
    async respond(messages: UIMessage[], ...script: (string | string[])[]) {
      await chats.save("trip", messages);
      const prompt = await convertToModelMessages(await chats.context("trip"));
      const result = streamText({
        model: model(script),
        messages: prompt,
        tools,
        stopWhen: stepCountIs(5),
        onError() {},
      });
      let ended: UIMessage[] = [];
      const stream = result.toUIMessageStream({
        originalMessages: messages,
        generateMessageId: generateId,
        async onEnd({ messages }) {
          await chats.save("trip", messages, { steps: await result.steps });
          ended = asJson(messages);
        },
      });
      await stream.pipeTo(new WritableStream());
      assert.equal(JSON.stringify(await chats.load("trip")), JSON.stringify(ended));
      return ended;
    },
    hits: async (query: string) => (await client.call("item/search", { query })).data,
    branches: async () => (await client.call("thread/tree", { threadId })).branches.length,
  };
}

test("a chat with tools comes back whole, as items with a title, hits and usage", async (t) => {
  const { client, threadId, respond, hits } = await chat(t);
  const question = user("u1", "Weather there?");
  question.metadata = { sentAt: 1 };
  question.parts.push(
    { type: "file", mediaType: "image/png", url: "data:image/png;base64,AAAA" },
    { type: "data-place", data: { near: true } },
  );
  await validateUIMessages({
    messages: await respond([question], ["weather", "broken"], "Take an umbrella."),
  });

  const { thread } = await client.call("thread/read", { threadId, includeTurns: true });
  assert.equal(thread.preview, "Weather there?");
  const items = thread.turns.flatMap((turn) => turn.items).filter((item) => item.type !== "custom");
  assert.deepEqual(
    items.map((item) => ("status" in item ? item.status : item.type)),
    ["userMessage", "reasoning", "completed", "failed", "agentMessage"],
  );
  assert.deepEqual([(await hits("umbrella")).length, (await hits("sleet")).length], [1, 1]);
  const [spent] = (await client.call("usage/read", { groupBy: ["model"] })).data;
  assert.equal(spent?.key.model, "stand-in");
  assert.deepEqual(spent.usage, {
    totalTokens: 220,
    inputTokens: 200,
    cachedInputTokens: 120,
    cacheWriteInputTokens: 20,
    outputTokens: 20,
    reasoningOutputTokens: 8,
  });
});

test("a reply goes on in place after an approval", async (t) => {
  const { respond, branches } = await chat(t);
  const paused = await respond([user("u1", "Book it")], ["book", "weather"]);
  const asked = paused[1]?.parts.find((part) => part.type === "tool-book") as {
    state: string;
    approval: object;
  };
  assert.equal(asked.state, "approval-requested");
  Object.assign(asked, {
    state: "approval-responded",
    approval: { ...asked.approval, approved: true },
  });

  const done = await respond(paused, "Done.");
  assert.equal(done.length, 2);
  assert.match(JSON.stringify(done), /booked Oslo.*Done\./);
  assert.equal(await branches(), 1);
});

test("a regenerated reply and an edited message leave branches", async (t) => {
  const { chats, respond, hits, branches } = await chat(t);
  const first = await respond([user("u1", "Hello")], "Hi.");
  await respond([...first, user("u2", "Which city?")], "Bergen.");
  await respond([...first, user("u2", "Which city?")], "Alta.");
  const edited = await respond([...first, user("u2", "Which island?")], "Senja.");
  assert.equal(await branches(), 3);
  assert.deepEqual([(await hits("Bergen")).length, (await hits("Alta")).length], [1, 1]);

  // Saving again, or only the end, or other metadata, makes no branch.
  await chats.save("trip", edited);
  await chats.save("trip", edited.slice(2));
  const rated = edited.map((message, index) =>
    index === 1 ? { ...message, metadata: { stars: 5 } } : message,
  );
  await chats.save("trip", rated);
  assert.deepEqual(await chats.load("trip"), rated);
  assert.equal(await branches(), 3);
});

test("the context fits the window, and the chat stays whole", async (t) => {
  const { chats } = await chat(t, { compaction: { contextWindow: 3000 } });
  const messages = Array.from({ length: 12 }, (_, day): UIMessage[] => [
    user(`u${day}`, `Day ${day}?`),
    {
      id: "",
      role: "assistant",
      parts: [{ type: "text", text: "It rained all day. ".repeat(100) }],
    },
  ]).flat();
  await chats.save("trip", messages);

  const context = await chats.context("trip");
  assert.deepEqual(context.slice(-2), messages.slice(-2));
  assert.match(
    JSON.stringify(await convertToModelMessages(context)),
    /Summary of the earlier.*Day 1\?/,
  );
  assert.ok(JSON.stringify(context).length < JSON.stringify(messages).length / 2);
  assert.deepEqual(await chats.load("trip"), messages);
});

test("owners are apart, and ids that repeat are refused", async (t) => {
  const { client, chats } = await chat(t, { owner: "ada" });
  const system: UIMessage = { ...user("s", "Be brief"), role: "system" };
  await chats.save("trip", [system, user("u1", "Mine")]);
  assert.deepEqual(await new ChatStore({ client, owner: "bob" }).load("trip"), []);
  await assert.rejects(chats.save("trip", [user("u1", "A"), user("u1", "B")]), /same id/);
  assert.deepEqual(await chats.load("trip"), [system, user("u1", "Mine")]);
  await chats.delete("trip");
  assert.deepEqual(await chats.load("trip"), []);
});
