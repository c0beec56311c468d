import { FoldVertical } from "lucide";
import { useState } from "preact/hooks";
import type { Result } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { short } from "../text/format";
import { Markdown } from "../text/Markdown";
import type { OpenThread } from "../thread/openThread";
import { Fold } from "../ui/Fold";
import { Pending, useRequest } from "../ui/useRequest";
import type { ItemOf } from "./Item";

export type Audit = Result<"thread/audit">["compactions"][number];
type Verdict = Audit["facts"][number]["verdict"];

/** Losses first: they are what the reader came for. */
const TONES: Record<Verdict, string> = { dropped: "bad", unknown: "warn", kept: "good" };
const VERDICTS = Object.keys(TONES) as Verdict[];
const FIRST_FACTS = 8;

export function useAudits(open: OpenThread) {
  return useRequest(async () => (await open.audit()).compactions, [open.compactions.value]);
}

export function Tally({ audit }: { audit: Audit }) {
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

export function Checkpoint({ summary }: { summary: string }) {
  return (
    <div>
      <h3 class="subhead">What the model reads instead</h3>
      <div class="checkpoint">
        <Markdown text={summary} />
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
  const { value, error, loading } = useAudits(open);
  const audit = value?.find(({ itemId }) => itemId === item.id);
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
        detail={[saving, item.strategy].filter(Boolean).join(" · ")}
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
                were summarised, or had their tool output masked. They are all still here to read
                and to search.
              </p>
            </div>
            {audit && <Facts audit={audit} thread={open.threadId} />}
            {(error || (loading && !audit)) && <Pending error={error} />}
            {item.summary && <Checkpoint summary={item.summary} />}
            {item.opaque && <p class="hint">The provider encrypted this summary.</p>}
          </>
        )}
      </Fold>
    </div>
  );
}

function Facts({ audit, thread }: { audit: Audit; thread: string }) {
  const [shown, setShown] = useState(FIRST_FACTS);
  const facts = VERDICTS.flatMap((verdict) =>
    audit.facts.filter((fact) => fact.verdict === verdict),
  );
  return (
    <div>
      <h3 class="subhead">What the audit found</h3>
      <p class="hint">
        {facts.length === 0
          ? "It found no statement, file or command to check."
          : "A heuristic: it looks for each fact in the context that followed."}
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
