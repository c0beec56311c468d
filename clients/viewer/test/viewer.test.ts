import assert from "node:assert/strict";
import { test } from "node:test";
import { Channel } from "../../typescript/src/async";
import { agent, record, user } from "../../typescript/test/harness";
import { DOUBLE_CLICK_MS } from "../src/ui/actions";
import { GONE, IS_FIREFOX, launch, setUp } from "./browser";

const browser = await launch();

test("an empty store shows how to import, and the list is live", async (t) => {
  const { client, page, visit, list } = await setUp(t, browser);
  await visit();
  await page.getByText("threadle import --all", { exact: true }).waitFor();

  const threadId = await record(client, [user("Tune the cache")]);
  await list.getByRole("link", { name: /Tune the cache/ }).waitFor();
  await client.call("thread/name/set", { threadId, name: "Cache work" });
  await list.getByRole("link", { name: /Cache work/ }).waitFor();
  await client.call("thread/delete", { threadId });
  await list.getByRole("link", { name: /Cache work/ }).waitFor(GONE);
});

test("the token leaves the address, and nothing shows without it", async (t) => {
  const { client, page, ui, visit, transcript } = await setUp(t, browser);
  const thread = await record(client, [user("A private matter")]);
  const { origin } = new URL(ui.url);
  await page.goto(`${origin}/#thread=${thread}`);
  await page.getByText("This page needs its token").waitFor();
  await page.goto(`${origin}/#token=wrong`);
  await page.getByText("The server did not let this page in").waitFor();

  await visit({ thread });
  await transcript.getByText("A private matter").waitFor();
  assert.equal(page.url(), `${origin}/#thread=${thread}`);
  await page.reload();
  await transcript.getByText("A private matter").waitFor();
});

test("Markdown, code and diffs are drawn, and reasoning and output are folded", async (t) => {
  const { client, visit, transcript } = await setUp(t, browser);
  const changes = [{ path: "a.rs", kind: { type: "update" }, diff: "@@ -1 +1 @@\n-old\n+new\n" }];
  await visit({
    thread: await record(client, [
      { type: "reasoning", summary: [`${"Thinking. ".repeat(50)}Eureka`] },
      { type: "commandExecution", command: "ls", aggregatedOutput: "notes.txt" },
      { type: "fileChange", changes },
      { type: "hologram", depth: 3 },
      agent("**Done** &amp; dusted\n\n```rust\nfn main() {}\n```"),
    ]),
  });
  assert.equal(await transcript.locator("p:has(strong)").innerText(), "Done & dusted");
  assert.equal(await transcript.locator(".hljs-keyword").innerText(), "fn");
  assert.equal(await transcript.locator(".added").textContent(), "+new");
  for (const [fold, inside] of [
    [/Reasoning/, "Eureka"],
    [/Command/, "notes.txt"],
    [/hologram/, "depth"],
  ] as const) {
    assert.equal(await transcript.getByText(inside).count(), 0);
    await transcript.getByRole("button", { name: fold }).click();
    await transcript.getByText(inside).waitFor();
  }
});

test("a live turn streams, across a restart of the viewer's server", async (t) => {
  const { client, page, ui, serve, visit, transcript, send } = await setUp(t, browser);
  await visit({ thread: await record(client) });
  await send("Count for me");
  await page.getByRole("alert").filter({ hasText: /agent/ }).waitFor();

  const pieces = new Channel<string>();
  await client.attachAgent({ name: "bot" }, (turn) => turn.say(pieces));
  await page.keyboard.press("Enter");
  await transcript.getByText("Count for me").waitFor();
  pieces.push("one");
  await transcript.getByText("one", { exact: true }).waitFor();

  await ui.stop();
  await page.getByText("Reconnecting").waitFor();
  pieces.push(" two");
  await serve(new URL(ui.url).port);
  await transcript.getByText("one two", { exact: true }).waitFor();
  pieces.push(" three");
  pieces.end();
  await transcript.getByText("Working").waitFor(GONE);
  assert.deepEqual(await transcript.locator(".prose").allInnerTexts(), ["one two three"]);
});

test("an approval and a question wait for the page, and their answers reach the agent", async (t) => {
  const { client, page, visit, transcript, button } = await setUp(t, browser);
  await client.attachAgent({ name: "bot" }, async (turn) => {
    const { decision } = await turn.ask("item/commandExecution/requestApproval", {
      itemId: "c",
      command: "make release",
    });
    const questions = [
      {
        id: "q",
        header: "",
        question: "Where to?",
        options: [{ label: "staging", description: "" }],
      },
    ];
    const { answers } = await turn.ask("item/tool/requestUserInput", { itemId: "d", questions });
    await turn.say(`${decision} ${answers.q?.answers}`);
  });
  const threadId = await record(client);
  await client.startTurn({ threadId, input: "Ship it" });
  await visit({ thread: threadId });
  await page.getByRole("region", { name: "Run this command?" }).getByText("make release").waitFor();
  await button("Approve").click();
  await page.getByLabel("staging").check();
  await button("Answer").click();
  await transcript.getByText("accept staging").waitFor();
  assert.equal(await button("Approve").count(), 0);
});

test("a fork opens, shows in the tree, and leads back to its source", async (t) => {
  const { client, visit, transcript, tree, act } = await setUp(t, browser);
  const thread = await record(
    client,
    [user("Pick a database"), agent("SQLite")],
    [user("Add replicas")],
  );
  await visit({ thread });
  await act("SQLite", "Fork from here");
  await tree.getByRole("link", { name: /Fork · 1 turn/ }).waitFor();
  await transcript.getByText("Add replicas").waitFor(GONE);
  assert.equal((await client.call("thread/list")).data[0]?.forkedFromId, thread);

  await tree.getByRole("link", { name: /2 turns/ }).click();
  await transcript.getByText("Add replicas").waitFor();
});

test("a branch that was left can be read and checked out", async (t) => {
  const { client, page, visit, transcript, tree, act, button } = await setUp(t, browser);
  const threadId = await record(
    client,
    [user("Pick a colour"), agent("Which?")],
    [user("Red"), agent("Crimson")],
  );
  await visit({ thread: threadId });
  await act("Which?", "Check out here");
  await transcript.getByText("Crimson").waitFor(GONE);
  await client.call("turn/record", { threadId, items: [user("Blue"), agent("Navy")] });
  await transcript.getByText("Navy").waitFor();

  await tree.getByRole("link", { name: /Red/ }).click();
  await page.getByText("This is a branch that the thread left.").waitFor();
  await transcript.getByText("Crimson").waitFor();
  // Any sooner after the first checkout, this would be taken for half of a double click.
  await page.waitForTimeout(DOUBLE_CLICK_MS);
  await button("Check out").first().click();
  await tree.getByRole("link", { name: /Blue Other branch/ }).waitFor();
  const { data } = await client.call("thread/items/list", {
    threadId,
    sortDirection: "desc",
    limit: 1,
  });
  assert.equal(data[0]?.item.type === "agentMessage" && data[0].item.text, "Crimson");
});

test("pin, preview a compaction, compact, read its audit, and copy a handover", async (t) => {
  const { client, page, visit, transcript, act, button, copied } = await setUp(t, browser);
  const work = Array.from({ length: 8 }, (_, n) => [
    user(`Step ${n}: never edit the file ledger${n}.csv by hand.`),
    {
      type: "commandExecution",
      command: `make step${n}`,
      aggregatedOutput: "compiling the thing\n".repeat(300),
    },
    agent(`Finished part ${n}.`),
  ]);
  const threadId = await record(client, ...work);
  const context = () => client.call("thread/context", { threadId });
  const before = (await context()).tokens;
  await visit({ thread: threadId });
  await act("Finished part 1.", "Pin");
  await transcript.getByText("Pinned").waitFor();

  await button("Compact…").click();
  await page.getByLabel("Your own summary").fill("Some steps were made.");
  await page.getByRole("region", { name: "Preview" }).getByText("Some steps were made.").waitFor();
  assert.equal((await context()).tokens, before);
  await button("Compact").click();
  await transcript.getByRole("button", { name: /Context compacted.*dropped/ }).click();
  await transcript.getByRole("link", { name: /dropped.*ledger2\.csv/i }).waitFor();
  await transcript.locator("[data-loss=folded]", { hasText: "Finished part 2." }).waitFor();
  assert.equal(
    await transcript.locator("[data-loss=folded]", { hasText: "Finished part 1." }).count(),
    0,
  );
  const { tokens, items } = await context();
  assert.ok(tokens < before / 2);
  assert.match(JSON.stringify(items), /Finished part 1\./);

  await button("Handover…").click();
  await button("Copy as Markdown").click();
  await page.getByText("Handover copied").waitFor();
  assert.match(await copied(), /^#.*ledger0\.csv/s);
});

test("search leads to an item deep in a long thread, which scrolls without holding it all", async (t) => {
  const { client, page, visit, list, transcript } = await setUp(t, browser);
  const lines = Array.from({ length: 1200 }, (_, n) =>
    agent(n === 500 ? "Line 500 has a quokka" : `Line ${n}`),
  );
  const thread = await record(client, lines);
  await visit({ thread });
  await transcript.getByText("Line 1199").waitFor();
  await page.keyboard.press("/");
  await page.getByRole("searchbox").fill("quokka");
  await list.getByRole("link", { name: /Line 500/ }).click();
  await transcript.locator(".target", { hasText: "quokka" }).waitFor();
  await page.reload();
  await transcript.locator(".target", { hasText: "quokka" }).waitFor();

  const scroller = page.locator(".scroller");
  const numbers = async () =>
    (await transcript.locator(".prose").allInnerTexts()).map((text) => Number(text.split(" ")[1]));
  for (let [first = 0] = await numbers(); first > 150; [first = 0] = await numbers()) {
    await scroller.evaluate((element) => element.scrollTo(0, 0));
    await transcript.getByText(`Line ${first - 1}`, { exact: true }).waitFor();
    const stayed = await transcript.getByText(`Line ${first}`, { exact: true }).boundingBox();
    assert.ok(stayed && stayed.y > 0 && stayed.y < 150, "the line at the top stays there");
  }
  const held = await numbers();
  assert.equal(held.length, 240);
  assert.deepEqual(
    held,
    held.map((_, n) => (held[0] ?? 0) + n),
  );

  await page.keyboard.press("g");
  await transcript.getByText("Line 0", { exact: true }).waitFor();
  await page.keyboard.press("G");
  await transcript.getByText("Line 1199").waitFor();
});

test("a burst of items, while the page opens, ends in order", async (t) => {
  const { client, visit, transcript } = await setUp(t, browser);
  const threadId = await record(client);
  const lines = Array.from({ length: 3000 }, (_, n) => `Line ${n}`);
  await visit({ thread: threadId });
  for (let from = 0; from < lines.length; from += 200) {
    await client.call("turn/record", { threadId, items: lines.slice(from, from + 200).map(agent) });
  }
  await transcript.getByText("Line 2999").waitFor();
  const shown = await transcript.locator(".prose").allInnerTexts();
  assert.deepEqual(shown, lines.slice(-shown.length));
});

test("hostile text stays text", async (t) => {
  const { client, page, ui, visit, list, transcript } = await setUp(t, browser);
  const { origin } = new URL(ui.url);
  const hostile = [
    "<script>document.title = 'ran'</script>",
    `<img src="${origin}/beacon" onerror="document.title = 'ran'">`,
    `![pixel](${origin}/beacon) [click](javascript:alert(1)) [page](data:text/html,hello)`,
    "![drawing](data:image/svg+xml;base64,PHN2Zy8+)",
    `<style>body { display: none }</style><iframe src="${origin}/beacon"></iframe>`,
  ].join("\n\n");
  const threadId = await record(client, [
    {
      type: "userMessage",
      content: [
        { type: "text", text: hostile },
        { type: "image", url: `${origin}/beacon` },
      ],
    },
    agent(hostile),
    agent(`${">".repeat(10_000)} deep`),
    { type: "commandExecution", command: hostile, aggregatedOutput: hostile },
  ]);
  await client.call("thread/name/set", { threadId, name: "<b>bold</b>" });
  const requests: string[] = [];
  page.on("request", (request) => requests.push(new URL(request.url()).pathname));

  const response = await visit({ thread: threadId });
  assert.match(
    response?.headers()["content-security-policy"] ?? "",
    /default-src 'none'; script-src 'self';/,
  );
  await transcript.getByRole("button", { name: /^Command/ }).click();
  await list.getByText("<b>bold</b>").waitFor();
  await transcript.locator(".prose").getByText("<script>document.title = 'ran'</script>").waitFor();
  assert.equal(
    await transcript.locator("script, img, style, iframe, a:not([href^='http://'])").count(),
    0,
  );
  assert.doesNotMatch(await page.title(), /ran/);
  assert.deepEqual(
    requests.filter((path) => !/^\/($|rpc$|ws$|assets\/)/.test(path)),
    [],
  );
});

test("a narrow, dark window works by keyboard", async (t) => {
  const narrow = { viewport: { width: 380, height: 700 }, colorScheme: "dark" } as const;
  const { client, page, visit, list, transcript, tree } = await setUp(t, browser, narrow);
  await visit({
    thread: await record(client, [user("Wide"), agent(`\`\`\`\n${"x".repeat(400)}\n\`\`\``)]),
  });
  await transcript.getByText("Wide").waitFor();
  assert.equal(await page.locator(".scroller").evaluate((element) => element.scrollWidth), 380);
  // Firefox cannot be told to prefer a scheme.
  if (IS_FIREFOX) await page.getByLabel("Light or dark").dispatchEvent("click");
  assert.match(
    await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
    /^rgb\(\d\d, /,
  );

  await page.keyboard.type("jp");
  await transcript.getByText("Pinned").waitFor();
  await page.keyboard.press("t");
  await tree.waitFor();
  await page.keyboard.press("Escape");
  await tree.waitFor(GONE);
  assert.equal(await list.isVisible(), false);
  await page.keyboard.press("/");
  await page.keyboard.type("wide");
  await list
    .getByRole("list", { name: "Matching items" })
    .getByText("Wide", { exact: true })
    .waitFor();
});
