import { GitFork, LocateFixed } from "lucide";
import { useState } from "preact/hooks";
import type { Thread, TreeBranch } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { route } from "../app/route";
import { mayWrite } from "../app/server";
import { gist, plain } from "../items/describe";
import { titleOf } from "../sidebar/ThreadRow";
import { count } from "../text/format";
import { checkOut, fork } from "../thread/changes";
import { type ItemRef, type OpenThread, routeTo } from "../thread/openThread";
import { Ago } from "../ui/Ago";
import { IconButton } from "../ui/Icon";
import { useEvents } from "../ui/useEvents";
import { Pending, useRequest } from "../ui/useRequest";
import { family, type TreeNode } from "./family";

/** How many children of one node are drawn until more are asked for. */
const BROOD = 25;

/** Forks are announced to everyone, while a change of branches goes to subscribers. */
const CHANGES = [
  "thread/tree/changed",
  "thread/started",
  "thread/deleted",
  "thread/archived",
  "thread/unarchived",
  "thread/name/updated",
  "client/state",
];

export function Tree({ open, thread }: { open: OpenThread; thread: Thread }) {
  const { client, threadId } = open;
  const changes = useEvents(client, ({ method }) => CHANGES.includes(method));
  const { value, error } = useRequest(
    (signal) => client.call("thread/tree", { threadId }, { signal }),
    [threadId, changes, thread.turnCount],
    50,
  );
  const roots = value && family(value, threadId);
  const alone = roots?.length === 1 && roots[0]?.children.length === 0;
  return (
    <section aria-label="Tree">
      <h2>Tree</h2>
      <div class="tree">
        {roots ? <Nodes nodes={roots} open={open} /> : <Pending error={error} />}
      </div>
      {alone && open.isWritable && (
        <p class="hint">Fork from any item to try another way. Forks and branches appear here.</p>
      )}
    </section>
  );
}

function Nodes({ nodes, open }: { nodes: TreeNode[]; open: OpenThread }) {
  const [shown, setShown] = useState(BROOD);
  return (
    <ul>
      {nodes.slice(0, shown).map((node) => (
        <li key={node.key}>
          <Node node={node} open={open} />
          {node.children.length > 0 && <Nodes nodes={node.children} open={open} />}
        </li>
      ))}
      {nodes.length > shown && (
        <li>
          <button type="button" class="show-more" onClick={() => setShown(shown * 4)}>
            Show {nodes.length - shown} more
          </button>
        </li>
      )}
    </ul>
  );
}

interface NodeProps {
  node: TreeNode;
  open: OpenThread;
}

function Node({ node, open }: NodeProps) {
  const { thread, branch, from, children } = node;
  const threadId = thread.id;
  const tip: ItemRef | undefined =
    branch?.lastItemId && !branch.active
      ? { threadId, itemId: branch.lastItemId, turnId: branch.lastTurnId ?? undefined }
      : undefined;
  const { onPath } = open.transcript.span.value;
  const current = tip
    ? !onPath && route.value.item === tip.itemId
    : onPath && !branch && threadId === open.threadId;
  const classes = [
    "node",
    branch && "branch",
    branch?.active && "active",
    current && "current",
    children.length > 0 && "parent",
  ];
  return (
    <div class={classes.filter(Boolean).join(" ")}>
      <RouteLink to={tip ? routeTo(tip) : { thread: threadId }} class="node-link" current={current}>
        {branch ? (
          <BranchLabel open={open} branch={branch} tip={tip} />
        ) : (
          <ThreadLabel thread={thread} name={node.name} />
        )}
      </RouteLink>
      {from && <Parting open={open} at={{ threadId, ...from }} />}
      {mayWrite(open.client) && !thread.archived && (
        <span class="node-actions">
          <IconButton icon={GitFork} label="Fork" onClick={() => fork(open, tip ?? { threadId })} />
          {tip && (
            <IconButton icon={LocateFixed} label="Check out" onClick={() => checkOut(open, tip)} />
          )}
        </span>
      )}
    </div>
  );
}

function ThreadLabel({ thread, name }: Pick<TreeNode, "thread" | "name">) {
  return (
    <>
      <span class="title one-line">{titleOf({ ...thread, name })}</span>
      <span class="hint one-line">
        {thread.forkedFromId && "Fork · "}
        {count(thread.turnCount, "turn")} in all · <Ago unixSeconds={thread.updatedAt} />
      </span>
    </>
  );
}

/** How far back from a branch's end its last request is looked for. */
const LOOK_BACK = 30;

function BranchLabel({
  open,
  branch,
  tip,
}: {
  open: OpenThread;
  branch: TreeBranch;
  tip?: ItemRef;
}) {
  // The first branch begins as the thread does, so how it ends is what tells it apart.
  const { value: lastRequest } = useRequest(
    async (signal) => {
      if (!tip || branch.branchPoint) return undefined;
      const { before, item } = await open.client.call(
        "item/read",
        { ...tip, before: LOOK_BACK },
        { signal },
      );
      return gist([...before, item].findLast(({ type }) => type === "userMessage") ?? item);
    },
    [tip?.itemId],
  );
  return (
    <>
      <span class="title one-line">
        {lastRequest ?? (plain(branch.preview) || "Nothing new yet")}
      </span>
      <span class="hint one-line">
        {branch.active ? "Current branch" : "Other branch"} ·{" "}
        {branch.branchPoint
          ? count(branch.itemCount, "new item")
          : `${count(branch.itemCount, "item")} in all`}
      </span>
    </>
  );
}

/** The item after which a path parts from its parent's. */
function Parting({ open, at }: { open: OpenThread; at: ItemRef }) {
  const { value } = useRequest(
    (signal) => open.client.call("item/read", at, { signal }),
    [at.itemId, at.turnId],
  );
  return (
    <RouteLink to={routeTo(at)} class="parting hint one-line">
      after {value ? <q>{gist(value.item)}</q> : "…"}
    </RouteLink>
  );
}
