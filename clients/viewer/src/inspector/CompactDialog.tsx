import { useState } from "preact/hooks";
import type { Params, Result } from "threadle";
import { go } from "../app/route";
import { Checkpoint, Facts } from "../items/Compaction";
import { explain } from "../text/errors";
import { short } from "../text/format";
import type { OpenThread } from "../thread/openThread";
import { connected } from "../ui/actions";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { toast } from "../ui/toast";
import { Pending, useRequest } from "../ui/useRequest";
import { Gauge } from "./Meter";

const TYPING_PAUSE_MS = 250;
const MAX_TARGET = 1e9;

/** Shows what a compaction would do, as a dry run, before doing it. */
export function CompactDialog({ open, onClose }: { open: OpenThread; onClose: () => void }) {
  const { slow, threadId } = open;
  const [target, setTarget] = useState("");
  const [summary, setSummary] = useState("");
  const [working, setWorking] = useState(false);
  const [failure, setFailure] = useState<string>();
  const params: Params<"thread/compact"> = {
    threadId,
    targetTokens:
      target === "" ? undefined : Math.min(Math.max(Math.round(Number(target)), 1), MAX_TARGET),
    // The deterministic strategy is the one whose preview is what will happen.
    ...(summary.trim() ? { summary } : { strategy: "extractive" }),
  };
  const {
    value: preview,
    error,
    loading,
  } = useRequest(
    (signal) =>
      Promise.all([
        slow.call("thread/compact", { ...params, dryRun: true }, { signal }),
        slow.call("thread/compact/preview", params, { signal }),
      ]),
    [target, summary],
    TYPING_PAUSE_MS,
  );
  const [value, { dropped = [] } = {}] = preview ?? [];
  const item = value?.compaction;
  const checkpoint = item?.type === "contextCompaction" && item.summary;

  const compact = async () => {
    setWorking(true);
    try {
      const { compaction, tokensBefore, tokensAfter } = await connected(slow).call(
        "thread/compact",
        params,
      );
      const saved = `Compacted from ${short(tokensBefore)} to ${short(tokensAfter)} tokens`;
      toast(compaction ? saved : "Nothing was compacted: the context is small enough already.");
      onClose();
      go({ thread: threadId });
    } catch (cause) {
      setFailure(explain(cause));
      setWorking(false);
    }
  };

  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button primary disabled={loading || working || !item} onClick={compact}>
        Compact
      </Button>
    </>
  );
  return (
    <Dialog title="Compact the context" onClose={onClose} actions={actions}>
      <p class="hint">
        This changes what the model is sent. The history stays whole, and pinned items stay in the
        context.
      </p>
      <div class="form-row">
        <label class="field">
          Target, in tokens
          <input
            type="number"
            min="0"
            step="500"
            placeholder="Automatic"
            value={target}
            onInput={(event) => setTarget(event.currentTarget.value)}
          />
        </label>
        <label class="field">
          Your own summary
          <textarea
            rows={1}
            placeholder="Optional"
            value={summary}
            onInput={(event) => setSummary(event.currentTarget.value)}
          />
        </label>
      </div>
      <section class={loading ? "stack stale" : "stack"} aria-label="Preview">
        {value ? <Preview {...value} /> : <Pending error={error} />}
        {dropped.length > 0 && (
          <Facts title="What it would drop" found={dropped} thread={threadId} />
        )}
        {checkpoint && <Checkpoint summary={checkpoint} open={open} />}
      </section>
      {failure && <Pending error={failure} />}
    </Dialog>
  );
}

function Preview({ compaction, tokensBefore, tokensAfter }: Result<"thread/compact">) {
  if (compaction?.type !== "contextCompaction") {
    return <p>Nothing can be saved: the context is {short(tokensBefore)} tokens.</p>;
  }
  const share = tokensAfter / tokensBefore;
  return (
    <div class="meter">
      <p>
        <strong>
          {short(tokensBefore)} → {short(tokensAfter)}
        </strong>
        <span class="hint grow">tokens</span>
        <span class="hint">{Math.round((1 - share) * 100)}% smaller</span>
      </p>
      <Gauge share={share} calm />
    </div>
  );
}
