/** The page shows what is so. */
import assert from "node:assert/strict";
import { createServer, type ServerResponse } from "node:http";
import { test } from "node:test";
import { Channel } from "../../typescript/src/async";
import { agent, record, user } from "../../typescript/test/harness";
import { eventually, GONE, launch, setUp } from "./browser";

const browser = await launch();

test("text loses no character", async (t) => {
  const { client, page, visit, transcript, button } = await setUp(t, browser);
  const words = "Fix src/__init__.py, a/*.c b/*.h, 2*3*4 and rows 1~5 and 6~9 [WIP]";
  const changes = [{ path: "a.yml", kind: { type: "add" }, diff: "--- \n- one\n" }];
  await visit({
    thread: await record(client, [
      user(`${words}\n\`\`\`sh\nls\n\`\`\``),
      agent(`${words} &mdash; **all** _of_ ~~none~~`),
      { type: "fileChange", changes },
    ]),
  });
  await transcript.getByText(words, { exact: true }).waitFor();
  const reply = transcript.getByText(`${words} — all of none`);
  assert.deepEqual(await reply.locator("strong, em, del").allInnerTexts(), ["all", "of", "none"]);
  assert.deepEqual(await transcript.locator(".added").allTextContents(), ["+--- ", "+- one"]);

  await button("Handover…").click();
  const handover = page.getByRole("dialog");
  await handover.getByRole("link", { name: "source" }).first().waitFor();
  await handover.getByText(words).first().waitFor();
});

test("a failed edit has its reason, and an MCP result its structured content", async (t) => {
  const { client, visit, transcript } = await setUp(t, browser);
  const contentItems = [{ type: "inputText", text: "File has not been read yet" }];
  const result = { content: [], structuredContent: { rows: 42 } };
  await visit({
    thread: await record(client, [
      { type: "fileChange", changes: [], status: "failed", contentItems },
      { type: "mcpToolCall", server: "db", tool: "count", arguments: {}, result },
    ]),
  });
  await transcript.getByRole("button", { name: /^Edit/ }).click();
  await transcript.getByText("File has not been read yet").waitFor();
  await transcript.getByRole("button", { name: /count/ }).click();
  await transcript.getByText('"rows": 42').waitFor();
});

test("a command shows its latest output, a long reply goes on, and a dead agent is named", async (t) => {
  const { home, client, page, visit, transcript, send, button } = await setUp(t, browser);
  const [bot, pieces] = [await home.spawn(), new Channel<string>()];
  await bot.attachAgent({ name: "bot" }, async (turn) => {
    const ids = { threadId: turn.threadId, turnId: turn.id };
    await turn.append([
      { type: "commandExecution", id: "c", command: "make", status: "inProgress" },
    ]);
    bot.notify("item/commandExecution/outputDelta", {
      ...ids,
      itemId: "c",
      delta: `${"building\n".repeat(2000)}linking`,
    });
    bot.notify("item/started", {
      ...ids,
      item: { type: "agentMessage", id: "lost", text: "Abandoned" },
    });
    await new Promise((resolve) => {
      turn.onSteer = resolve;
    });
    await turn.say(pieces);
  });
  await visit({ thread: await record(client) });
  await send("Build");
  await transcript.getByText(/linking$/).waitFor();
  await transcript.getByText("Abandoned").waitFor();
  await send("And explain");
  pieces.push("Word after word. ".repeat(2000));
  pieces.push("\n\nThe end.");
  await transcript.getByText("The end.").waitFor();
  assert.equal(await transcript.getByText("Abandoned").count(), 0);

  await bot.close();
  await transcript.getByText("The agent disconnected").waitFor();
  await button("Retry").click();
  await page.getByText("No agent is there to answer").waitFor();
  await client.attachAgent({ name: "bot" }, (turn) => turn.say(`Again: ${turn.text}`));
  await eventually(async () => {
    if (await button("Retry").isVisible()) await button("Retry").click();
    return transcript.getByText("Again: And explain").isVisible();
  });
});

test("the runner's retries are told, and their half replies go", async (t) => {
  const replies: ServerResponse[] = [];
  const model = createServer((_, response) => replies.push(response)).listen(0, "127.0.0.1");
  t.after(() => model.close().closeAllConnections());
  const { home, client, visit, transcript } = await setUp(t, browser);
  const url = `http://127.0.0.1:${(model.address() as { port: number }).port}`;
  Object.assign(home.env, {
    THREADLE_MODEL_URL: url,
    THREADLE_MODEL: "m",
    THREADLE_MODEL_API: "chat",
  });
  const threadId = await record(client);
  await visit({ thread: threadId });
  await transcript.getByText("Nothing has been said").waitFor();
  await (await home.spawn()).startTurn({ threadId, input: "Go" });
  const says = (content: string, finish_reason?: string) =>
    `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason }] })}\n\n`;

  await eventually(async () => replies[0]);
  replies[0]?.write(says("Half of"));
  await transcript.getByText("Half of").waitFor();
  replies[0]?.end();
  await transcript.getByText("Trying again.").waitFor();
  await transcript.getByText("Half of").waitFor(GONE);
  await eventually(async () => replies[1]);
  replies[1]?.end(says("Whole", "stop"));
  await transcript.getByText("Trying again.").waitFor(GONE);
  assert.deepEqual(await transcript.locator(".prose").allInnerTexts(), ["Whole"]);
});

test("a compaction marks each item as it left it, whatever its id, and speaks plainly", async (t) => {
  const { client, page, visit, transcript, button } = await setUp(t, browser);
  const step = (n: number) => [
    {
      ...user(`Step ${n}: never edit ledger${n}.csv. ${"It matters a lot. ".repeat(40)}`),
      id: "u",
    },
    {
      type: "commandExecution",
      id: "c",
      command: `make ${n}`,
      aggregatedOutput: "compiling\n".repeat(900),
    },
  ];
  const threadId = await record(client, ...[0, 1, 2, 3, 4, 5].map(step));
  await visit({ thread: threadId });
  await button("Compact…").click();
  const [target, preview] = [
    page.getByLabel("Target"),
    page.getByRole("region", { name: "Preview" }),
  ];
  await target.fill("-1e30");
  await preview.getByText("cannot be made that small").waitFor();
  await target.fill("2000");
  await page.getByLabel("Your own summary").fill("Steps were made.");
  await preview.getByText("What it would drop").waitFor();
  await page.getByLabel("Your own summary").fill("");
  await preview.getByText("Steps were made.").waitFor(GONE);
  await button("Compact").click();

  await transcript.locator("[data-loss=masked]").first().waitFor();
  const { masked = [], folded = [] } = await client.call("thread/audit", { threadId });
  assert.equal(await transcript.locator("[data-loss]").count(), masked.length + folded.length);
  assert.ok(masked.length + folded.length < 12);
});

test("a fork keeps its source's name, and a left branch is handed over as itself", async (t) => {
  const { client, page, visit, tree, button, copied } = await setUp(t, browser);
  const threadId = await record(client, [user("Paint the shed")]);
  await client.call("thread/name/set", { threadId, name: "Shed" });
  const { turn } = await client.call("turn/record", { threadId, items: [user("Make it crimson")] });
  await client.call("thread/revert", { threadId, beforeTurnId: turn.id });
  await client.call("turn/record", { threadId, items: [user("Make it navy")] });
  await client.call("thread/fork", { threadId });
  await visit({ thread: threadId });
  await tree.getByRole("link", { name: /^Shed Fork · 2 turns in all/ }).waitFor();
  await tree.getByRole("link", { name: /navy Current branch · 1 new item/ }).waitFor();
  await tree.getByRole("link", { name: /crimson Other branch · 2 items in all/ }).click();
  await page.getByText("This is a branch that the thread left.").waitFor();
  await button("Handover…").click();
  await button("Copy as Markdown").click();
  assert.match(await copied(), /crimson/);
  assert.doesNotMatch(await copied(), /navy/);
});
