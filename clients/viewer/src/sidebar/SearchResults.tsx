import { useState } from "preact/hooks";
import type { Client } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { href, route } from "../app/route";
import { kindOf } from "../items/describe";
import { Pending, useRequest } from "../ui/useRequest";
import { ThreadRow, titleOf } from "./ThreadRow";

const PAGE = 30;
const TYPING_PAUSE_MS = 150;

interface Query {
  query: string;
  threadId?: string;
  limit: number;
}

async function search(client: Client, { query, threadId, limit }: Query, signal: AbortSignal) {
  const hits = [];
  const params = { query, threadId, limit: Math.min(limit + 1, 100) };
  for await (const hit of client.paginate("item/search", params, { signal })) {
    if (hits.push(hit) > limit) break;
  }
  const ids = [...new Set(hits.map((hit) => hit.threadId))];
  const [named, ...owners] = await Promise.all([
    threadId
      ? null
      : client.call("thread/list", { searchTerm: query, sortKey: "updated_at", limit: 5 }),
    ...ids.map((id) => client.call("thread/read", { threadId: id })),
  ]);
  const titles = new Map(owners.map(({ thread }) => [thread.id, titleOf(thread)]));
  return {
    threads: named?.data ?? [],
    hits: hits.slice(0, limit),
    more: hits.length > limit,
    titles,
  };
}

export function SearchResults({ client, query }: { client: Client; query: string }) {
  const [here, setHere] = useState(false);
  const [limit, setLimit] = useState(PAGE);
  const threadId = here ? route.value.thread : undefined;
  const { value, error } = useRequest(
    (signal) => search(client, { query, threadId, limit }, signal),
    [query, threadId, limit],
    TYPING_PAUSE_MS,
  );
  if (!value) return <Pending error={error} />;
  return (
    <>
      {route.value.thread && (
        <label class="hint row">
          <input type="checkbox" checked={here} onChange={() => setHere(!here)} />
          Only this thread
        </label>
      )}
      {value.threads.length > 0 && <h2>Threads</h2>}
      <ul>
        {value.threads.map((thread) => (
          <ThreadRow key={thread.id} thread={thread} />
        ))}
      </ul>
      <h2>Items</h2>
      {value.hits.length === 0 && <p class="hint">No item matches.</p>}
      <ul aria-label="Matching items">
        {value.hits.map((hit) => {
          const to = { thread: hit.threadId, turn: hit.turnId, item: hit.itemId };
          return (
            <li key={href(to)}>
              <RouteLink to={to} current={href(to) === href(route.value)}>
                <span class="snippet">{marked(hit.snippet, query)}</span>
                <span class="line hint">
                  <span class="one-line grow">
                    {kindOf(hit.type)} · {value.titles.get(hit.threadId)}
                  </span>
                  {!hit.inContext && <span class="chip">Not in context</span>}
                </span>
              </RouteLink>
            </li>
          );
        })}
      </ul>
      {value.more && (
        <button type="button" class="show-more" onClick={() => setLimit(limit + PAGE)}>
          Show more
        </button>
      )}
    </>
  );
}

/** Characters to keep before the first match, so that it shows within three lines. */
const LEAD_IN = 40;

function marked(snippet: string, query: string) {
  const words = query.match(/[\p{L}\p{N}_]{2,}/gu);
  if (!words) return snippet;
  const [lead = "", ...rest] = snippet.split(new RegExp(`(${words.join("|")})`, "iu"));
  const clip = rest.length > 0 && lead.length > LEAD_IN;
  return [
    clip ? `…${lead.slice(-LEAD_IN).replace(/^\S*\s/, "")}` : lead,
    ...rest.map((part, at) => (at % 2 === 0 ? <mark>{part}</mark> : part)),
  ];
}
