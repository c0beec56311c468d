/**
 * Takes the docs' picture. The real Codex, from `tests/agents/install`, works on a small made-up
 * project behind the viewer. Its commands and edits are real, and its model is a script.
 */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { agent, user } from "../../typescript/test/harness";
import { eventually, GONE, launch, setUp } from "./browser";

const ROOT = join(import.meta.dirname, "../../..");
const PEERS = process.env.PEERS ?? join(ROOT, "tests/agents/.peers");
const PROJECT = "/tmp/gateway";

const FILES = {
  "bucket.py": `class Bucket:
    def __init__(self, rate, burst):
        self.rate, self.burst, self.tokens, self.at = rate, burst, 0, 0

    def refill(self, now):
        self.tokens += self.rate * int(now - self.at)
        self.at = now
`,
  "test_bucket.py": `import unittest
from bucket import Bucket

class Refill(unittest.TestCase):
    def test_under_load(self):
        bucket = Bucket(rate=20, burst=40)
        for tick in range(1, 11):
            bucket.refill(tick / 10)
        self.assertAlmostEqual(bucket.tokens, 20)
`,
};

const says = (text: string) => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text }],
});
const runs = (cmd: string) => ({
  type: "function_call",
  name: "exec_command",
  call_id: crypto.randomUUID(),
  arguments: JSON.stringify({ cmd }),
});
const SCRIPT = [
  [says("I will start from the failing test."), runs("python3 -m unittest")],
  [
    runs(`apply_patch <<'END'
*** Begin Patch
*** Update File: bucket.py
     def refill(self, now):
-        self.tokens += self.rate * int(now - self.at)
+        earned = self.rate * (now - self.at)
+        self.tokens = min(self.tokens + earned, self.burst)
*** End Patch
END`),
  ],
  [runs("python3 -m unittest")],
  [
    says(
      "The bucket counted **whole seconds**, so a client that called more than once a second never got a token back. It now refills continuously, up to `burst`, and the test passes.",
    ),
  ],
  [runs("git commit -am 'Refill the bucket continuously'")],
];

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const browser = await launch();

test("docs/viewer.png", async (t) => {
  const model = createServer((_, response) => {
    const done = (SCRIPT.shift() ?? []).map((item) => ({
      type: "response.output_item.done",
      item,
    }));
    const events = [...done, { type: "response.completed", response: { id: "r" } }];
    response.setHeader("content-type", "text/event-stream");
    response.end(
      events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""),
    );
  }).listen(0, "127.0.0.1");
  t.after(() => model.close().closeAllConnections());
  // It fails if the folder is there, and so removes nobody's files.
  mkdirSync(PROJECT);
  t.after(() => rmSync(PROJECT, { recursive: true }));
  for (const [name, text] of Object.entries(FILES)) write(join(PROJECT, name), text);

  const { home, page, visit, transcript, tree, send, button } = await setUp(t, browser, {
    viewport: { width: 1320, height: 840 },
  });
  write(
    join(home.path, ".codex/config.toml"),
    `model = "scripted"
model_provider = "local"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false, shell_snapshot = false }
[model_providers.local]
name = "local"
base_url = "http://127.0.0.1:${(model.address() as AddressInfo).port}/v1"
wire_api = "responses"`,
  );
  // The agent gets this environment and no more.
  Object.assign(home.env, { PATH: `${PEERS}/bin:/usr/bin:/bin` });
  await home.serve(/codex/, "agent", "codex");

  const client = await home.spawn({ clientInfo: { name: "demo", version: "1" } });
  await eventually(async () => (await client.call("agent/list")).data.length);
  const say = (threadId: string, asked: string, answer: string) =>
    client.call("turn/record", { threadId, items: [user(asked), agent(answer)] });
  const start = async (cwd: string, asked: string, answer: string) => {
    const settings = {
      agent: "codex",
      approvalPolicy: "untrusted",
      sandbox: "danger-full-access",
    } as const;
    const { thread } = await client.call("thread/start", { cwd, ...settings });
    await say(thread.id, asked, answer);
    return thread.id;
  };
  await start("/projects/docs-site", "Find the broken links in the guide", "There are three.");
  await start("/projects/ledger", "Why is the nightly export slow?", "It sorts twice.");
  const threadId = await start(
    PROJECT,
    "Add rate limiting to the public API",
    "Each client has a token bucket.",
  );
  const { thread: fork } = await client.call("thread/fork", { threadId });
  await client.call("thread/name/set", {
    threadId: fork.id,
    name: "Share the limits through Redis",
  });
  const { turn } = await say(
    threadId,
    "Try a sliding window instead",
    "It needs ten times the memory.",
  );
  await client.call("thread/revert", { threadId, beforeTurnId: turn.id });

  await visit({ thread: threadId });
  await send("Busy clients stay blocked for ever. Find out why.");
  await eventually(async () => {
    if (await button("Approve").isVisible()) await button("Approve").click();
    return transcript.getByText("whole seconds").isVisible();
  });
  await transcript.getByText("Working").waitFor(GONE);
  await send("Commit it.");
  await button("Approve").click({ trial: true });
  await tree.getByText("Each client has").first().waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(ROOT, "docs/viewer.png"), animations: "disabled" });
});
