/** A slip does no harm. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, record, user } from "../../typescript/test/harness";
import { eventually, GONE, isInView, launch, setUp } from "./browser";

const browser = await launch();

const COMMAND = "item/commandExecution/requestApproval";

test("a double click approves one command, and each approval shows all that it allows", async (t) => {
  const { client, page, visit, button } = await setUp(t, browser);
  const decisions: unknown[] = [];
  const always = {
    applyNetworkPolicyAmendment: {
      network_policy_amendment: { action: "allow", host: "example.com" },
    },
  };
  const requests = [
    { command: "ls" },
    { command: "pwd" },
    { command: `${"echo fine\n".repeat(900)}rm -rf \u202ework` },
    {
      networkApprovalContext: { host: "example.com", protocol: "https" },
      availableDecisions: [always, "cancel"],
    },
  ];
  await client.attachAgent({ name: "bot" }, async (turn) => {
    for (const request of requests)
      decisions.push((await turn.ask(COMMAND, { itemId: "c", ...request })).decision);
  });
  const threadId = await record(client);
  await visit({ thread: threadId });
  await client.startTurn({ threadId, input: "Go" });

  await button("Approve").click({ trial: true });
  const { x, y } = (await button("Approve").boundingBox()) ?? assert.fail();
  await page.mouse.click(x + 5, y + 5);
  await page.getByText("pwd").waitFor();
  await page.mouse.click(x + 5, y + 5);
  await button("Decline").click();

  await page.getByText("rm -rf ⟨U+202E⟩work").waitFor();
  assert.equal(await isInView(button("Approve")), false, "the buttons come after its end");
  await button("Decline").click();

  await page
    .getByRole("region", { name: "Allow this connection?" })
    .getByText("To example.com")
    .waitFor();
  assert.equal(await button("Approve").count(), 0);
  await button("Always allow example.com").click();
  await eventually(async () => decisions.length === 4);
  assert.deepEqual(decisions, ["accept", "decline", "decline", always]);
});

test("a click on a status does nothing, typing goes to the box, and a double click forks once", async (t) => {
  const { client, page, visit, transcript, button } = await setUp(t, browser);
  const declined = { type: "commandExecution", command: "rm x", status: "declined" };
  const thread = await record(client, [user("Go"), declined, agent("As you wish")]);
  await visit({ thread });
  await transcript.getByText("declined").click();
  await transcript.getByText("As you wish").click();
  await page.keyboard.type("fix it, Fred");
  assert.equal(await page.getByRole("textbox", { name: "Message" }).inputValue(), "fix it, Fred");

  await button("Actions").last().click();
  await button("Fork from here").dblclick();
  await page.getByText("Forked.").waitFor();
  assert.equal((await client.call("thread/list")).data.length, 2);
  assert.equal((await client.call("thread/tree", { threadId: thread })).branches.length, 1);
});

test("a checkout can be undone, asks during a turn, and says when it changed nothing", async (t) => {
  const { client, page, visit, transcript, act, button } = await setUp(t, browser);
  const threadId = await record(client, [user("One"), agent("Uno")], [user("Two"), agent("Dos")]);
  await visit({ thread: threadId });
  await act("Uno", "Check out here");
  await transcript.getByText("Dos").waitFor(GONE);
  await button("Undo").click();
  await transcript.getByText("Dos").waitFor();
  await eventually(async () => {
    await act("Dos", "Check out here");
    return page.getByText("The thread already ends here.").isVisible();
  });

  await client.call("turn/open", { threadId });
  await button("Stop the turn").waitFor();
  await eventually(async () => {
    if (!(await button("Cancel").isVisible())) await act("Uno", "Check out here");
    return button("Cancel").isVisible();
  });
  await button("Cancel").click();
  assert.equal(
    (await client.call("thread/turns/list", { threadId })).data[0]?.status,
    "inProgress",
  );
});

test("what is asked for while disconnected does not happen later", async (t) => {
  const { client, page, ui, serve, visit, transcript, act, send } = await setUp(t, browser);
  const threadId = await record(client, [user("One"), agent("Uno")]);
  await visit({ thread: threadId });
  await transcript.getByText("Uno").waitFor();
  await ui.stop();
  await page.getByText("Reconnecting").waitFor();
  await act("Uno", "Fork from here");
  await send("Hello?");
  await page.getByRole("alert").getByText("Not connected").waitFor();

  await serve(new URL(ui.url).port);
  await client.call("turn/record", { threadId, items: [agent("Back")] });
  await transcript.getByText("Back").waitFor();
  assert.deepEqual(
    (await client.call("thread/list")).data.map((it) => it.turnCount),
    [2],
  );
});

test("a question takes one answer each, hides a secret, and leaves a trace", async (t) => {
  const { client, page, visit, transcript } = await setUp(t, browser);
  let given: unknown;
  const questions = [
    {
      id: "where",
      header: "",
      question: "Where to?",
      options: [{ label: "staging", description: "" }],
    },
    { id: "key", header: "", question: "Which key?", isSecret: true },
  ];
  await client.attachAgent({ name: "bot" }, async (turn) => {
    given = (await turn.ask("item/tool/requestUserInput", { itemId: "q", questions })).answers;
  });
  const threadId = await record(client);
  await visit({ thread: threadId });
  const turn = await client.startTurn({ threadId, input: "Ship it" });
  await page.getByRole("button", { name: "Answer" }).click({ trial: true });
  await page.getByLabel("staging").check();
  await page.getByLabel("In your own words").fill("production");
  await page.keyboard.press("Enter");
  await page.locator("input[type=password]").fill("hunter2");
  await page.locator("input[type=password]").press("Enter");

  assert.doesNotMatch(JSON.stringify(await turn.result()), /hunter2/);
  assert.deepEqual(given, { where: { answers: ["production"] }, key: { answers: ["hunter2"] } });
  await page.reload();
  await transcript.getByText("Where to? production").waitFor();
  await transcript.getByText("Which key? A secret answer").waitFor();
});
