/** Records a made-up project's threads in a scratch store, and photographs them for the docs. */
import { join } from "node:path";
import { test } from "node:test";
import { agent, user } from "../../typescript/test/harness";
import { launch, setUp } from "./browser";

const run = (command: string, aggregatedOutput: string, exitCode = 0) => ({
  type: "commandExecution",
  command,
  aggregatedOutput,
  exitCode,
  status: exitCode === 0 ? "completed" : "failed",
});
const edit = (path: string, diff: string) => ({
  type: "fileChange",
  changes: [{ path, kind: { type: "update" }, diff }],
});
const log = (lines: number) =>
  Array.from({ length: lines }, (_, n) => `test limiter::case_${n} ... ok`).join("\n");

const FIX = `@@ -41,3 +41,4 @@ impl Bucket {
     fn refill(&mut self, now: Instant) {
-        self.tokens += self.rate * (now - self.at).as_secs() as f64;
+        let elapsed = now.duration_since(self.at).as_secs_f64();
+        self.tokens = (self.tokens + self.rate * elapsed).min(self.burst);
         self.at = now;
`;

const ANSWER = `The bucket counted **whole seconds**, so a client that called more than once a second never got a token back. It now refills continuously, up to \`burst\`:

\`\`\`rust
let limiter = Limiter::per_second(20).burst(40);
assert!(limiter.check("client-7").is_ok());
\`\`\``;

test("docs/viewer.png", async (t) => {
  const browser = await launch();
  const { home, page, visit, transcript, tree } = await setUp(t, browser, {
    viewport: { width: 1320, height: 800 },
  });
  t.after(() => browser.close());
  const client = await home.spawn({ clientInfo: { name: "demo", version: "1" } });
  const say = (threadId: string, ...items: object[]) =>
    client.call("turn/record", { threadId, items });
  const start = async (cwd: string, text: string) => {
    const compaction = { contextWindow: 16_000, auto: false };
    const { thread } = await client.call("thread/start", { cwd, compaction });
    await say(thread.id, user(text), agent("I will read the code first."));
    return thread.id;
  };
  const fork = async (threadId: string, name: string) => {
    const { thread } = await client.call("thread/fork", { threadId });
    await client.call("thread/name/set", { threadId: thread.id, name });
    await say(thread.id, user(name), agent("That works, and the tests pass."));
    return thread.id;
  };

  await start("/projects/docs-site", "Find the broken links in the guide");
  await start("/projects/ledger", "Why is the nightly export slow?");
  await start("/projects/gateway", "Upgrade to the 2024 edition");
  const threadId = await start("/projects/gateway", "Add rate limiting to the public API");
  await say(
    threadId,
    user("Never limit /healthz. Keep the state in memory."),
    run("cargo test", log(900)),
    agent("A token bucket per client is in place."),
  );
  await fork(
    await fork(threadId, "Share the limits through Redis"),
    "Fail open when Redis is down",
  );

  const { turn } = await say(
    threadId,
    user("Try a sliding window instead"),
    agent("It needs ten times the memory."),
  );
  await client.call("thread/revert", { threadId, beforeTurnId: turn.id });
  await say(
    threadId,
    user("Answer 429 with a Retry-After header."),
    run("cargo test", log(400)),
    agent("Refusals now carry `Retry-After`."),
  );
  await client.call("thread/compact", { threadId, targetTokens: 6000 });
  await say(
    threadId,
    user("Busy clients stay blocked for ever. Find out why."),
    {
      type: "reasoning",
      summary: ["A busy client calls often, so each refill sees a very short interval."],
    },
    run("cargo test refill", "refill_under_load ... FAILED", 101),
    edit("src/limiter/bucket.rs", FIX),
    run("cargo test", log(600)),
    agent(ANSWER),
  );

  await visit({ thread: threadId });
  await transcript.getByText(/\d kept/).waitFor();
  await tree.getByText("A token bucket").first().waitFor();
  await page.getByText("of 16k tokens").waitFor();
  await page.screenshot({
    path: join(import.meta.dirname, "../../../docs/viewer.png"),
    animations: "disabled",
  });
});
