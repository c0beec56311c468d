/** Threads by their titles, and items by their text. */
import { type Client, type ItemSearchHit, type Result, type Thread, ThreadleError } from "threadle";
import { type Filters, isFiltered, listParams, searchParams } from "./filters";

export interface Query {
  query: string;
  filters: Filters;
  threadId?: string;
  maxThreads: number;
  maxHits: number;
}

/** So that one thread does not take the whole list. */
const HITS_PER_THREAD = 3;

/** Each list has one more than was asked for, if there is more. */
export async function search(client: Client, asked: Query, signal: AbortSignal) {
  const { query, filters, threadId, maxThreads, maxHits } = asked;
  const known = new Map<string, Thread | undefined>();
  const learn = (ids: string[]) =>
    Promise.all(
      [...new Set(ids)]
        .filter((id) => !known.has(id))
        .map(async (id) => known.set(id, await read(client, id))),
    );

  const titled = threadId ? [] : await byTitle(client, asked, signal);
  const hits: (ItemSearchHit & { thread: Thread })[] = [];
  const [spellings, tool] = [new Set<string>(), filters.tool.trim()];
  const params = {
    ...searchParams(filters),
    query,
    threadId,
    limit: Math.min(maxHits + 1, 100),
    perThread: threadId ? undefined : HITS_PER_THREAD,
    includeThreads: !isFiltered(filters),
  };
  let cursor: string | null = null;
  do {
    const page: Result<"item/search"> = await client.call(
      "item/search",
      { ...params, cursor },
      { signal },
    );
    const named = (page.threadIds ?? []).filter((id) => titled.every((thread) => thread.id !== id));
    await learn([...named, ...page.data.map((hit) => hit.threadId)]);
    titled.push(...named.flatMap((id) => known.get(id) ?? []));
    for (const word of page.corrections?.flatMap((it) => it.spellings) ?? []) spellings.add(word);
    for (const hit of page.data) {
      const thread = known.get(hit.threadId);
      if (thread && (!tool || thread.originator === tool)) hits.push({ ...hit, thread });
    }
    cursor = page.nextCursor;
  } while (cursor && hits.length <= maxHits);
  return {
    threads: titled.slice(0, maxThreads + 1),
    hits: hits.slice(0, maxHits + 1),
    spellings: [...spellings],
  };
}

/** Archived ones too. */
async function byTitle(client: Client, { query, filters, maxThreads }: Query, signal: AbortSignal) {
  const found: Thread[] = [];
  for (const archived of [false, true]) {
    const limit = Math.min(maxThreads + 1, 100);
    const params = {
      ...listParams(filters),
      searchTerm: query,
      sortKey: "updated_at",
      archived,
      limit,
    } as const;
    let count = 0;
    for await (const thread of client.paginate("thread/list", params, { signal })) {
      found.push(thread);
      if (++count > maxThreads) break;
    }
  }
  return found.sort((a, b) => b.updatedAt - a.updatedAt);
}

/** Nothing, for a thread that has been deleted since it was found. */
export async function read(client: Client, threadId: string): Promise<Thread | undefined> {
  try {
    return (await client.call("thread/read", { threadId })).thread;
  } catch (error) {
    if (!(error instanceof ThreadleError && error.kind === "notFound")) throw error;
  }
}
