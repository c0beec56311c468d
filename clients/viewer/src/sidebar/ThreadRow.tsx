import { Bot, GitFork } from "lucide";
import type { Thread } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { route } from "../app/route";
import { baseName, count, oneLine } from "../text/format";
import { Ago } from "../ui/Ago";
import { Icon } from "../ui/Icon";

export function titleOf(thread: Thread): string {
  return oneLine(thread.name ?? thread.preview) || "New thread";
}

/** Says that a thread is working, waiting or broken, and nothing otherwise. */
export function Status({ thread: { status } }: { thread: Thread }) {
  if (status.type === "systemError") return <span class="chip bad">Failed</span>;
  if (status.type !== "active") return null;
  if (status.activeFlags.length > 0) return <span class="chip warn">Needs you</span>;
  return <span class="pulse" role="img" aria-label="Working" />;
}

export function ThreadRow({ thread }: { thread: Thread }) {
  const facts = [baseName(thread.cwd), count(thread.turnCount, "turn"), thread.originator];
  return (
    <li>
      <RouteLink to={{ thread: thread.id }} current={route.value.thread === thread.id}>
        <span class="line">
          <span class="title one-line grow">{titleOf(thread)}</span>
          <Status thread={thread} />
          {thread.archived && <span class="chip">Archived</span>}
        </span>
        <span class="line hint">
          {thread.forkedFromId && <Icon of={GitFork} />}
          {thread.parentThreadId && <Icon of={Bot} />}
          <span class="one-line grow">{facts.filter(Boolean).join(" · ")}</span>
          <Ago unixSeconds={thread.updatedAt} />
        </span>
      </RouteLink>
    </li>
  );
}
