import { FoldVertical, Send } from "lucide";
import { useState } from "preact/hooks";
import { RouteLink } from "../app/RouteLink";
import { Tally } from "../items/Compaction";
import { short } from "../text/format";
import type { OpenThread } from "../thread/openThread";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { useRequest } from "../ui/useRequest";
import { CompactDialog } from "./CompactDialog";
import { ContinueIn } from "./ContinueIn";
import { HandoverDialog } from "./HandoverDialog";
import { type ContextSize, Meter } from "./Meter";

/** A burst of writes is measured once, after it. */
const SETTLE_MS = 200;
const LATEST_COMPACTIONS = 5;

export function useContextSize(
  { slow, threadId }: OpenThread,
  seq: number,
): ContextSize | undefined {
  // With `afterSeq` the answer holds the size of the context, and none of its items.
  const read = (signal: AbortSignal) =>
    slow.call("thread/context", { threadId, afterSeq: seq }, { signal });
  return useRequest(read, [seq], SETTLE_MS).value;
}

export function Context({ open, size }: { open: OpenThread; size?: ContextSize }) {
  const [dialog, setDialog] = useState<"compact" | "handover" | null>(null);
  const close = () => setDialog(null);
  const audits = open.compactions.audits.value ?? [];
  const { onPath } = open.transcript.span.value;
  const isCurrent = onPath && open.isWritable;
  return (
    <section aria-label="Context">
      <h2>{onPath ? "Context" : "Context of the current branch"}</h2>
      <Meter size={size} />
      <div class="row">
        {isCurrent && (
          <Button grow onClick={() => setDialog("compact")}>
            <Icon of={FoldVertical} /> Compact…
          </Button>
        )}
        <Button grow onClick={() => setDialog("handover")}>
          <Icon of={Send} /> Handover…
        </Button>
      </div>
      {isCurrent && <ContinueIn threadId={open.threadId} />}
      {audits.length > 0 && (
        <ul class="compactions">
          {[...audits.entries()].slice(-LATEST_COMPACTIONS).map(([at, audit]) => (
            <li key={at}>
              <RouteLink to={{ thread: open.threadId, item: audit.itemId }}>
                <span class="grow one-line">Compaction {short(at + 1)}</span>
                <Tally audit={audit} />
              </RouteLink>
            </li>
          ))}
        </ul>
      )}
      {dialog === "compact" && <CompactDialog open={open} onClose={close} />}
      {dialog === "handover" && <HandoverDialog open={open} onClose={close} />}
    </section>
  );
}
