import { ArrowDown, GitBranch } from "lucide";
import type { Turn } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { go } from "../app/route";
import { Icon, IconButton } from "../ui/Icon";
import { EntryView } from "./EntryView";
import type { OpenThread } from "./openThread";
import { keyOf } from "./transcript";
import { useScroll } from "./useScroll";

export function TranscriptView({ open }: { open: OpenThread }) {
  const { transcript, threadId } = open;
  const { ref, onScroll, following } = useScroll(transcript);
  const rows = transcript.rows.value;
  const { atStart, atEnd, onPath, target } = transcript.span.value;
  const turns = open.turns.value;
  const linked = rows.find((entry) => keyOf(entry) === target);
  return (
    <div class="transcript">
      {!onPath && (
        <div class="banner">
          <Icon of={GitBranch} />
          <span class="grow">This is a branch that the thread left.</span>
          {linked && (
            <button
              type="button"
              class="button primary"
              onClick={() =>
                open.checkOut({ threadId, turnId: linked.turnId, itemId: linked.item.id })
              }
            >
              Check out
            </button>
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
                target={entry === linked}
              />,
              endsTurn && <TurnEnd key={entry.turnId} turn={turns.get(entry.turnId)} />,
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

/** Says how a turn stands, unless it simply completed. */
function TurnEnd({ turn }: { turn?: Turn }) {
  switch (turn?.status) {
    case "inProgress":
      return (
        <p class="turn-end hint">
          <span class="pulse" /> Working
        </p>
      );
    case "interrupted":
      return <p class="turn-end hint">Interrupted</p>;
    case "failed":
      return <p class="turn-end problem">{turn.error?.message ?? "The turn failed."}</p>;
    default:
      return null;
  }
}
