import { ArrowDown, GitBranch } from "lucide";
import { useMemo } from "preact/hooks";
import { RouteLink } from "../app/RouteLink";
import { go, route } from "../app/route";
import { sentence } from "../text/errors";
import { anyOf } from "../text/reveal";
import { Button } from "../ui/Button";
import { Icon, IconButton } from "../ui/Icon";
import { checkOut, retry } from "./changes";
import { EntryView } from "./EntryView";
import type { OpenThread } from "./openThread";
import { type Entry, keyOf } from "./transcript";
import { useScroll } from "./useScroll";

export function TranscriptView({ open }: { open: OpenThread }) {
  const { transcript, threadId } = open;
  const { item, turn, find } = route.value;
  const target = useMemo(() => ({ sought: anyOf(find) }), [find]);
  const { ref, onScroll, following } = useScroll(transcript, target.sought);
  const rows = transcript.rows.value.filter((entry) => !isBookkeeping(entry));
  const { atStart, atEnd, onPath, openedAt } = transcript.span.value;
  const linked = rows.findLast(
    (entry) => entry.item.id === item && (turn ?? entry.turnId) === entry.turnId,
  );
  return (
    <div class="transcript">
      {!onPath && (
        <div class="banner">
          <Icon of={GitBranch} />
          <span class="grow">This is a branch that the thread left.</span>
          {linked && open.isWritable && (
            <Button
              primary
              onClick={() =>
                checkOut(open, { threadId, turnId: linked.turnId, itemId: linked.item.id })
              }
            >
              Check out
            </Button>
          )}
          <RouteLink to={{ thread: threadId }} class="button">
            Back to the head
          </RouteLink>
        </div>
      )}
      <div class="scroller" ref={ref} onScroll={onScroll}>
        <section class="column" aria-label="Transcript">
          {rows.flatMap((entry, at) => {
            const next = rows[at + 1];
            const endsTurn = next ? next.turnId !== entry.turnId : atEnd && onPath;
            return [
              <EntryView
                key={keyOf(entry)}
                open={open}
                entry={entry}
                streaming={transcript.isStreaming(entry)}
                opened={keyOf(entry) === openedAt}
                target={entry === linked ? target : null}
              />,
              endsTurn && <TurnEnd key={entry.turnId} open={open} last={entry} isLatest={!next} />,
            ];
          })}
          {atStart && atEnd && rows.length === 0 && (
            <p class="hint nothing">Nothing has been said yet.</p>
          )}
        </section>
      </div>
      <IconButton
        icon={ArrowDown}
        label="Latest item"
        shortcut="G"
        class={following ? "to-latest arrived" : "to-latest"}
        onClick={() => go({ thread: threadId })}
      />
    </div>
  );
}

/** What the AI SDK's adapter stores beside each message, to put it together again. */
function isBookkeeping({ item }: Entry): boolean {
  return item.type === "custom" && item.kind === "ai/message";
}

/** Says how the turn that ends with `last` stands, unless it simply completed. */
function TurnEnd({ open, last, isLatest }: { open: OpenThread; last: Entry; isLatest: boolean }) {
  const turn = open.turns.value.get(last.turnId);
  if (!turn || turn.status === "completed") return null;
  if (turn.status === "inProgress") {
    const setback = open.setback.value;
    return (
      <p class="turn-end hint">
        <span class={setback ? "pulse warn" : "pulse"} /> {setback ?? "Working"}
      </p>
    );
  }
  if (turn.status === "interrupted" && !turn.error) return <p class="turn-end hint">Interrupted</p>;
  return (
    <p class="turn-end problem">
      <span class="grow">{sentence(turn.error?.message ?? "The turn failed.")}</span>
      {isLatest && open.isWritable && <Button onClick={() => retry(open, last)}>Retry</Button>}
    </p>
  );
}
