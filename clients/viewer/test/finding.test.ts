/** Finding things, and starting work. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, record, user } from "../../typescript/test/harness";
import { eventually, GONE, launch, setUp } from "./browser";

const browser = await launch();

const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

/** Whether the first marked word outside a fold's one line is what lies at its place in the window. */
const MARK_IS_IN_VIEW = `[...(CSS.highlights.get("sought") ?? [])].some((range) => {
  const { left, top, height } = range.getBoundingClientRect();
  const text = range.startContainer.parentElement;
  return !text.closest(".fold-detail") && document.elementFromPoint(left + 2, top + height / 2) === text;
})`;

test("Enter goes through the hits, each with its word marked and in view, and Escape ends the search", async (t) => {
  const { client, page, visit, list, transcript } = await setUp(t, browser);
  const filler = "Plain words fill this line.\n\n".repeat(900);
  await record(client, [user("Other work")]);
  await record(client, [
    user(`${filler}A quokka here`),
    {
      type: "commandExecution",
      command: "cat log",
      aggregatedOutput: `${filler}${"wide ".repeat(90)}quokka\n${filler}`,
    },
    agent(`${filler}Two quokkas there\n\n${filler}`),
  ]);
  await visit();
  await page.getByRole("searchbox").fill("quokka");
  const seen = new Set<string | null>();
  for (const count of [1, 2, 3]) {
    await page.keyboard.press("Enter");
    await eventually(
      async () =>
        seen.add(await transcript.locator(".target").getAttribute("data-type")).size === count,
    );
    await eventually(() => page.evaluate(MARK_IS_IN_VIEW));
  }
  await page.keyboard.press("ArrowDown");
  await list.locator("li a:focus").waitFor();
  await page.getByRole("searchbox").press("Escape");
  await list.getByRole("link", { name: /Other work/ }).waitFor();
});

test("titles come with more and with the archive, and what is removed leaves the results", async (t) => {
  const { client, page, visit, list, button } = await setUp(t, browser);
  const ids = [];
  for (let n = 0; n < 7; n++)
    ids.push(await record(client, [user(`Wombat ${n}`), agent(`wombat key${n}sesame`)]));
  const [archived = "", deleted = ""] = ids;
  await client.call("thread/archive", { threadId: archived });
  await visit();
  await page.getByRole("searchbox").fill("wombat");
  await button("Show more threads").click();
  await list.getByRole("link", { name: /Wombat 0 Archived/ }).waitFor();

  await list.getByText("key2sesame").waitFor();
  await client.call("store/redact", { text: "key2sesame" });
  await list.getByText("key2sesame").waitFor(GONE);
  await client.call("thread/delete", { threadId: deleted });
  await eventually(async () => (await list.getByText("Wombat 1").count()) === 0);
});

test("filters narrow the list by date, project, tool and file", async (t) => {
  const { home, client, page, visit, list, button } = await setUp(t, browser);
  const other = await home.spawn({ clientInfo: { name: "other-tool", version: "1" } });
  const edit = {
    type: "fileChange",
    changes: [{ path: "src/a.rs", kind: { type: "add" }, diff: "a" }],
  };
  for (const [by, cwd, items] of [
    [client, "/p/shop/api", [user("In the shop")]],
    [other, "/p/blog", [user("In the blog")]],
    [client, "/p/docs", [user("In the docs"), edit]],
  ] as const) {
    await by.call("turn/record", {
      threadId: (await by.call("thread/start", { cwd })).thread.id,
      items: [...items],
    });
  }
  await visit();
  await button("Filter").click();
  const cases = {
    Project: ["/p/shop", "In the shop"],
    Tool: ["other-tool", "In the blog"],
    "Changed file": ["a.rs", "In the docs"],
    To: ["2020-01-01", ""],
  };
  for (const [label, [text = "", titles]] of Object.entries(cases)) {
    await page.getByLabel(label, { exact: true }).fill(text);
    await eventually(async () => (await list.locator(".title").allInnerTexts()).join() === titles);
    await page.getByLabel(label, { exact: true }).fill("");
  }
});

test("a new thread gets its agent and folder, and both its agent and a message can be changed", async (t) => {
  const { home, client, page, visit, transcript, act, button, send, copied } = await setUp(
    t,
    browser,
  );
  for (const name of ["ant", "bee"])
    await (await home.spawn()).attachAgent({ name }, (turn) =>
      turn.say(`${name} heard ${turn.text}`),
    );
  await visit();
  await button("New thread").dblclick();
  await page.getByLabel("Agent").selectOption("ant");
  await page.getByLabel("Folder").fill("/p/shop");
  await button("New thread").click();
  await page.keyboard.type("one two\n");
  await transcript.getByText("ant heard one two").waitFor();
  const { data } = await client.call("thread/list");
  assert.deepEqual(
    data.map((thread) => thread.cwd),
    ["/p/shop"],
  );

  await page.reload();
  await eventually(
    async () => (await page.getByRole("combobox", { name: "Agent" }).inputValue()) === "ant",
  );
  await page.getByRole("combobox", { name: "Agent" }).selectOption("bee");
  await send("thre");
  await transcript.getByText("bee heard thre").waitFor();
  await transcript
    .getByRole("article", { name: "User" })
    .last()
    .getByRole("button", { name: "Actions" })
    .click();
  await button("Edit and resend").click();
  await page.getByRole("dialog").getByLabel("Message").fill("three");
  await page.getByRole("dialog").getByRole("button", { name: "Send" }).click();
  await transcript.getByText("bee heard three").waitFor();
  await eventually(async () => (await transcript.getByRole("article").count()) === 4);

  await page.getByLabel("Continue in").selectOption("Codex");
  assert.equal(await copied(), `threadle resume ${data[0]?.id} --in codex`);
  await act("ant heard", "Copy link");
  assert.match(await copied(), /#thread=.*&item=/);
});

test("an MCP server's form is answered in its types", async (t) => {
  const { client, page, visit, button } = await setUp(t, browser);
  const properties = {
    name: { type: "string", title: "Name" },
    seats: { type: "integer", default: 2 },
    paid: { type: "boolean" },
    size: { type: "string", oneOf: [{ const: "s", title: "Small" }] },
    note: { type: "string" },
  };
  await client.attachAgent({ name: "bot" }, async (turn) => {
    const requestedSchema = { type: "object", properties, required: ["name"] };
    const answer = await turn.ask("mcpServer/elicitation/request", {
      serverName: "trains",
      mode: "form",
      requestedSchema,
    });
    await turn.say(JSON.stringify(answer));
  });
  const threadId = await record(client);
  await visit({ thread: threadId });
  const turn = await client.startTurn({ threadId, input: "Book" });
  const form = page.getByRole("region", { name: "trains asks" });
  await form.getByLabel("Name").fill("Ada");
  await form.getByLabel("size").selectOption("Small");
  await form.getByRole("button", { name: "Send" }).click();
  const content = { name: "Ada", seats: 2, paid: false, size: "s" };
  assert.deepEqual(JSON.parse((await turn.result()).text ?? ""), { action: "accept", content });
  await button("Decline").waitFor(GONE);
});

test("an image opens at full size, and usage is charted", async (t) => {
  const { client, page, visit, transcript, button } = await setUp(t, browser);
  const threadId = (await client.call("thread/start", { model: "large" })).thread.id;
  const items = [{ type: "userMessage", content: [{ type: "image", url: PIXEL }] }];
  await client.call("turn/record", {
    threadId,
    items,
    usage: { inputTokens: 9000, cachedInputTokens: 6000, outputTokens: 500 },
  });
  await visit({ thread: threadId });
  await transcript.getByRole("button", { name: "Attachment" }).click();
  await page.getByRole("dialog").getByRole("img", { name: "Attachment" }).waitFor();
  await page.keyboard.press("Escape");

  await button("Usage").click();
  await page.getByRole("row", { name: "large 6,000 3,000 500 9,500" }).waitFor();
  const bars = page.getByRole("figure", { name: "Tokens by day" }).getByRole("listitem");
  assert.equal(await bars.count(), 30);
  assert.match((await bars.last().getAttribute("title")) ?? "", /9,500 tokens/);
});
