import { X } from "lucide";
import type { Thread } from "threadle";
import { closeOverlays } from "../app/layout";
import { RouteLink } from "../app/RouteLink";
import type { OpenThread } from "../thread/openThread";
import { copy } from "../ui/actions";
import { IconButton } from "../ui/Icon";
import { Context } from "./Context";
import type { ContextSize } from "./Meter";
import { Tree } from "./Tree";

export function Inspector({
  open,
  thread,
  size,
}: {
  open: OpenThread;
  thread: Thread;
  size?: ContextSize;
}) {
  return (
    <aside class="inspector" aria-label="Tree and context">
      <IconButton icon={X} label="Close" class="inspector-close" onClick={closeOverlays} />
      <Context open={open} size={size} />
      <Tree open={open} thread={thread} />
      <Details thread={thread} />
    </aside>
  );
}

function Details({ thread }: { thread: Thread }) {
  const { id, parentThreadId } = thread;
  const facts = {
    Folder: thread.cwd,
    Branch: thread.gitInfo?.branch,
    Model: thread.model === "none" ? null : thread.model,
    From: thread.originator,
    Owner: thread.owner,
    Parent: parentThreadId && (
      <RouteLink to={{ thread: parentThreadId }} class="link">
        The thread that started it
      </RouteLink>
    ),
    Created: new Date(thread.createdAt * 1000).toLocaleString(undefined, {
      dateStyle: "medium",
      timeStyle: "short",
    }),
    Id: (
      <button type="button" title="Copy the id" onClick={() => copy(id, "Id copied")}>
        <code>…{id.slice(-12)}</code>
      </button>
    ),
  };
  return (
    <section>
      <h2>Details</h2>
      <dl class="details">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}
