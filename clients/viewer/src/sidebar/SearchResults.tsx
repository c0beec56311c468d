import { useRef, useState } from "preact/hooks";
import { type Client, type ItemSearchHit, type Thread, threadIdOf } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { href, route } from "../app/route";
import { kindOf } from "../items/describe";
import { useEvents } from "../ui/useEvents";
import { Pending, useRequest } from "../ui/useRequest";
import type { Filters } from "./filters";
import { search } from "./search";
import { ThreadRow, titleOf } from "./ThreadRow";

const FIRST_THREADS = 5;
const PAGE = 30;
const TYPING_PAUSE_MS = 150;

export function SearchResults({
  client,
  query,
  filters,
}: {
  client: Client;
  query: string;
  filters: Filters;
}) {
  const [here, setHere] = useState(false);
  const [maxThreads, setMaxThreads] = useState(FIRST_THREADS);
  const [maxHits, setMaxHits] = useState(PAGE);
  const threadId = here ? route.value.thread : undefined;

  // What is shown of a thread must go when the thread does, or a text in it.
  const shown = useRef(new Set<string | undefined>());
  const changes = useEvents(client, (event) => {
    const changed = event.method === "thread/updated" || event.method === "thread/deleted";
    return event.method === "client/state" || (changed && shown.current.has(threadIdOf(event)));
  });
  const asked = { query, filters, threadId, maxThreads, maxHits };
  const inputs = [...Object.values(asked), changes];
  const { value, error, loading } = useRequest(
    (signal) => search(client, asked, signal),
    inputs,
    TYPING_PAUSE_MS,
  );
  if (!value)
    return (
      <div aria-busy={loading}>
        <Pending error={error} />
      </div>
    );

  const { threads, hits, spellings } = value;
  shown.current = new Set([...threads, ...hits.map((hit) => hit.thread)].map(({ id }) => id));
  return (
    <>
      {route.value.thread && (
        <label class="hint row">
          <input type="checkbox" checked={here} onChange={() => setHere(!here)} />
          Only this thread
        </label>
      )}
      {threads.length > 0 && <h2>Threads</h2>}
      <ul aria-label="Matching threads">
        {threads.slice(0, maxThreads).map((thread) => (
          <ThreadRow key={thread.id} thread={thread} />
        ))}
      </ul>
      {threads.length > maxThreads && (
        <button type="button" class="show-more" onClick={() => setMaxThreads(maxThreads + PAGE)}>
          Show more threads
        </button>
      )}
      <h2>Items</h2>
      {spellings.length > 0 && <p class="hint">Searched for {spellings.join(", ")} instead.</p>}
      {hits.length === 0 && <p class="hint">No item matches.</p>}
      <ul aria-label="Matching items" aria-busy={loading}>
        {hits.slice(0, maxHits).map((hit) => (
          <Hit key={`${hit.threadId} ${hit.turnId} ${hit.itemId}`} hit={hit} />
        ))}
      </ul>
      {hits.length > maxHits && (
        <button type="button" class="show-more" onClick={() => setMaxHits(maxHits + PAGE)}>
          Show more
        </button>
      )}
    </>
  );
}

/** Characters to keep before the first match, so that it shows within three lines. */
const LEAD_IN = 40;

function Hit({ hit }: { hit: ItemSearchHit & { thread: Thread } }) {
  const characters = [...hit.snippet];
  const edges = [0, ...(hit.highlights ?? []).flatMap(({ start, end }) => [start, end])];
  const [lead = "", ...rest] = edges.map((edge, at) =>
    characters.slice(edge, edges[at + 1]).join(""),
  );
  const find = [...new Set(rest.filter((_, at) => at % 2 === 0))].join(" ");
  const to = { thread: hit.threadId, turn: hit.turnId, item: hit.itemId, find };
  return (
    <li>
      <RouteLink to={to} current={href(to) === href(route.value)}>
        <span class="snippet">
          {rest.length > 0 && lead.length > LEAD_IN
            ? `…${lead.slice(-LEAD_IN).replace(/^\S*\s/, "")}`
            : lead}
          {rest.map((part, at) => (at % 2 === 0 ? <mark>{part}</mark> : part))}
        </span>
        <span class="line hint">
          <span class="one-line grow">
            {kindOf(hit.type)} · {titleOf(hit.thread)}
          </span>
          {!hit.inContext && <span class="chip">Not in context</span>}
        </span>
      </RouteLink>
    </li>
  );
}
