/** The page recovers by itself, and fits its token. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, record, user } from "../../typescript/test/harness";
import { eventually, GONE, isInView, launch, setUp } from "./browser";

const browser = await launch();

test("a page that opens while the server goes away comes back with it", async (t) => {
  const { client, page, ui, serve, visit, list, transcript } = await setUp(t, browser);
  const threadId = await record(client, [user("First")]);
  await record(client, [user("Second"), agent("Here it is")]);
  await page.route("**/rpc", (route) => route.abort(), { times: 1 });
  await visit({ thread: threadId });
  await page.getByText("Waiting for the server").waitFor();
  await transcript.getByText("First").waitFor();

  await ui.stop();
  await page.getByText("Reconnecting").waitFor();
  await client.call("thread/name/set", { threadId, name: "Renamed" });
  const again = await serve(new URL(ui.url).port);
  await page.getByRole("heading", { name: "Renamed" }).waitFor();

  await Promise.all([again.stop(), list.getByRole("link", { name: /Second/ }).click()]);
  await serve(new URL(ui.url).port);
  await transcript.getByText("Here it is").waitFor();
});

test("the gate keeps the link and the good token, and tells of a revoked one", async (t) => {
  const { client, page, transcript, ui } = await setUp(t, browser);
  const thread = await record(client, [user("Private")]);
  const { origin } = new URL(ui.url);
  const { token } = await client.call("token/create", { name: "laptop" });
  await page.goto(`${origin}/#thread=${thread}`);
  await page.getByText("This page needs its token").waitFor();
  await page.goto(`${origin}/#token=${token}`);
  await transcript.getByText("Private").waitFor();

  await page.goto(`${origin}/#token=wrong`);
  await page.getByText("token was refused").waitFor();
  await page.reload();
  await transcript.getByText("Private").waitFor();

  await client.call("token/revoke", { name: "laptop" });
  await page.getByText("was revoked").waitFor();
});

test("a reload, Back and a redaction keep the unsent message and the reader's place", async (t) => {
  const { client, page, visit, list, transcript } = await setUp(t, browser);
  await record(client, [user("Elsewhere")]);
  const threadId = await record(
    client,
    Array.from({ length: 400 }, (_, n) => agent(`Line ${n} secret`)),
  );
  await visit({ thread: threadId });
  await page.getByRole("textbox", { name: "Message" }).fill("Half a thought");
  const line = transcript.getByText("Line 345");
  await line.evaluate((it) => it.scrollIntoView({ block: "center" }));
  await transcript.getByText("Line 300").waitFor();
  const staysInView = () => eventually(async () => (await line.count()) === 1 && isInView(line));

  await list.getByRole("link", { name: /Elsewhere/ }).click();
  await transcript.getByText("Elsewhere").waitFor();
  await page.evaluate(() => history.back());
  await staysInView();
  await page.reload();
  await staysInView();
  assert.equal(await page.getByRole("textbox", { name: "Message" }).inputValue(), "Half a thought");
  await client.call("store/redact", { text: "345 secret", threadId });
  await transcript.getByText("345 secret").waitFor(GONE);
  assert.ok(await isInView(transcript.getByText("Line 346")));
});

test("the list fills up again when its threads are deleted, and ] goes past its end", async (t) => {
  const { client, page, visit, list, transcript } = await setUp(t, browser);
  const ids = [];
  for (let n = 0; n < 102; n++) ids.push(await record(client, [user(`Task ${n}.`)]));
  await visit({ thread: ids[2] ?? "" });
  await list.getByRole("link", { name: /Task 101\./ }).waitFor();
  for (const threadId of ids.slice(52)) await client.call("thread/delete", { threadId });
  await list.getByRole("link", { name: /Task 2\./ }).waitFor();
  await page.keyboard.press("]");
  await transcript.getByText("Task 1.").waitFor();
});

test("an owner sees only their own, and a read-only token or an archive offers no change", async (t) => {
  const { client, page, ui, list, transcript, button } = await setUp(t, browser);
  const { origin } = new URL(ui.url);
  await record(client, [user("Not Ann's")]);
  const enter = async (name: string, readOnly: boolean, thread = "") => {
    const { token } = await client.call("token/create", { name, owner: "ann", readOnly });
    await page.goto(`${origin}/#token=${token}&thread=${thread}`);
  };
  const changes = async () => {
    await button("Actions").click();
    await button("Copy link").waitFor();
    const offered = page.getByRole("button", { name: /Pin|Fork|Check out|Compact|Send|Edit/ });
    const count = await offered.count();
    await button("Actions").click();
    return count;
  };
  await enter("writer", false);
  await page.getByText("No threads yet").waitFor();
  assert.equal(await page.getByText("threadle import").count(), 0);

  const threadId = (await client.call("thread/start", { owner: "ann" })).thread.id;
  await client.call("turn/record", { threadId, items: [user("Hers")] });
  await list.getByRole("link", { name: /Hers/ }).click();
  assert.ok((await changes()) > 4);
  await client.call("thread/archive", { threadId });
  await button("Unarchive").waitFor();
  await page.getByRole("button", { name: "Fork", exact: true }).waitFor(GONE);
  assert.equal(await changes(), 0);
  await button("Unarchive").click();
  await button("Send").waitFor();

  await enter("reader", true, threadId);
  await list.getByText("ann · read-only").waitFor();
  await transcript.getByText("Hers").waitFor();
  assert.equal((await changes()) + (await button("New thread").count()), 0);
});
