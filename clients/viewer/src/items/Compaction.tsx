import { FoldVertical } from "lucide";
import { useState } from "preact/hooks";
import type { CompactionAudit, Fact, Verdict } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { short } from "../text/format";
import { Cited } from "../text/Markdown";
import type { OpenThread } from "../thread/openThread";
import { Fold } from "../ui/Fold";
import { Pending } from "../ui/useRequest";
import type { ItemOf } from "./Item";

/** Losses first: they are what the reader came for. */
const TONES: Record<Verdict, string> = { dropped: "bad", unknown: "warn", kept: "good" };
const VERDICTS = Object.keys(TONES) as Verdict[];
const FIRST_FACTS = 5;

export function Tally({ audit }: { audit: CompactionAudit }) {
  return VERDICTS.map((verdict) => {
    const total = audit.facts.filter((fact) => fact.verdict === verdict).length;
    return (
      total > 0 && (
        <span key={verdict} class={`chip ${TONES[verdict]}`}>
          {total} {verdict}
        </span>
      )
    );
  });
}

export function Checkpoint({ summary, open }: { summary: string; open: OpenThread }) {
  return (
    <div>
      <h3 class="subhead">What the model reads instead</h3>
      <div class="checkpoint">
        <Cited text={summary} of={open} />
      </div>
    </div>
  );
}

export function Compaction({
  item,
  open,
}: {
  item: ItemOf<"contextCompaction">;
  open: OpenThread;
}) {
  const audits = open.compactions.audits.value;
  const audit = audits?.find(({ itemId }) => itemId === item.id);
  const { tokensBefore, tokensAfter } = audit ?? {};
  const saving =
    tokensBefore != null &&
    tokensAfter != null &&
    `${short(tokensBefore)} → ${short(tokensAfter)} tokens`;
  return (
    <div class="compaction">
      <Fold
        icon={FoldVertical}
        title="Context compacted"
        detail={[saving, item.strategy && `${item.strategy} summary`].filter(Boolean).join(" · ")}
        aside={audit && <Tally audit={audit} />}
      >
        {() => (
          <>
            <div>
              <h3 class="subhead">What left the context</h3>
              <p>
                Items before{" "}
                {item.firstKeptItemId ? (
                  <RouteLink
                    to={{ thread: open.threadId, item: item.firstKeptItemId }}
                    class="link"
                  >
                    the first one that was kept
                  </RouteLink>
                ) : (
                  "this point"
                )}{" "}
                were summarised, or had their tool output masked. A dotted line in the margin marks
                what the model no longer sees. You can still read it, search it and fork from it.
              </p>
            </div>
            {audit && (
              <Facts title="What the audit found" found={audit.facts} thread={open.threadId} />
            )}
            {!audits && <Pending error={open.compactions.failure.value} />}
            {item.summary && <Checkpoint summary={item.summary} open={open} />}
            {item.opaque && <p class="hint">The provider encrypted this summary.</p>}
          </>
        )}
      </Fold>
    </div>
  );
}

export function Facts({ title, found, thread }: { title: string; found: Fact[]; thread: string }) {
  const [shown, setShown] = useState(FIRST_FACTS);
  const facts = VERDICTS.flatMap((verdict) => found.filter((fact) => fact.verdict === verdict));
  return (
    <div>
      <h3 class="subhead">{title}</h3>
      <p class="hint">
        {facts.length === 0
          ? "It found no statement, file or command to check."
          : "A heuristic: it looks for each fact in the compacted context."}
      </p>
      <ul class="facts">
        {facts.slice(0, shown).map(({ verdict, text, kind, itemId }) => (
          <li key={`${itemId} ${text}`}>
            <RouteLink to={{ thread, item: itemId }}>
              <span class={`chip capital ${TONES[verdict]}`}>{verdict}</span>
              <span class="grow">{text}</span>
              <span class="hint">{kind}</span>
            </RouteLink>
          </li>
        ))}
      </ul>
      {facts.length > shown && (
        <button type="button" class="show-more" onClick={() => setShown(shown * 8)}>
          Show {facts.length - shown} more
        </button>
      )}
    </div>
  );
}
