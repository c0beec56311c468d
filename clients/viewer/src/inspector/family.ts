import type { BranchPoint, Thread, ThreadTreeResponse, TreeBranch } from "threadle";

/** A thread of the family, or a branch of the open thread. */
export interface TreeNode {
  key: string;
  thread: Thread;
  /** The thread's own name, or else that of its nearest source. */
  name: string | null;
  branch?: TreeBranch;
  /** The last item that it shares with its parent. */
  from?: BranchPoint | null;
  children: TreeNode[];
}

/** The family's roots. There is more than one when a common source was deleted. */
export function family({ threads, branches }: ThreadTreeResponse, openId: string): TreeNode[] {
  const nodes = new Map<string, TreeNode>();
  // Sources come before their forks.
  for (const { thread, branchPoint, forkedFromId } of threads) {
    const name = thread.name ?? nodes.get(forkedFromId ?? "")?.name ?? null;
    // A thread with one branch is that branch.
    const own = thread.id === openId && branches.length > 1 ? branches : [];
    const children = own.map((branch) => ({
      key: `${branch.lastTurnId} ${branch.lastItemId}`,
      thread,
      name,
      branch,
      from: branch.branchPoint,
      children: [],
    }));
    nodes.set(thread.id, { key: thread.id, thread, name, from: branchPoint, children });
  }
  const roots: TreeNode[] = [];
  for (const { thread, forkedFromId } of threads) {
    const node = nodes.get(thread.id);
    if (node) (nodes.get(forkedFromId ?? "")?.children ?? roots).push(node);
  }
  return roots;
}
