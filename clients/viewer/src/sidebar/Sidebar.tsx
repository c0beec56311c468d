import {
  Archive,
  ChartColumn,
  Keyboard,
  ListFilter,
  Menu,
  Search,
  SquarePen,
  SunMoon,
} from "lucide";
import { useState } from "preact/hooks";
import type { Client } from "threadle";
import { Shortcuts } from "../app/keyboard";
import { listOpen, toggleTheme } from "../app/layout";
import { RouteLink } from "../app/RouteLink";
import { go } from "../app/route";
import { mayWrite } from "../app/server";
import { Dialog } from "../ui/Dialog";
import { Icon, IconButton } from "../ui/Icon";
import { Pending } from "../ui/useRequest";
import { FilterFields, isFiltered, NO_FILTERS } from "./filters";
import { SearchResults } from "./SearchResults";
import { ThreadRow } from "./ThreadRow";
import type { ThreadList } from "./threadList";

export function Sidebar({ client, list }: { client: Client; list: ThreadList }) {
  const [query, setQuery] = useState("");
  const [helping, setHelping] = useState(false);
  const [filtering, setFiltering] = useState(false);
  const filters = list.filters.value;
  const toggleFilters = () => {
    setFiltering(!filtering);
    // No filter is in force unseen.
    if (isFiltered(filters)) list.filter(NO_FILTERS);
  };
  const { owner, readOnly } = client.server.token ?? {};
  return (
    <nav class="sidebar" aria-label="Threads">
      <header class="bar bare">
        <RouteLink to={{}} class="brand grow">
          <img src="/assets/icon.svg" alt="" width="22" height="22" />
          threadle
        </RouteLink>
        <IconButton icon={ListFilter} label="Filter" pressed={filtering} onClick={toggleFilters} />
        {mayWrite(client) && (
          <IconButton icon={SquarePen} label="New thread" onClick={() => go({ page: "new" })} />
        )}
      </header>
      <label class="search">
        <Icon of={Search} />
        <input
          type="search"
          aria-label="Search"
          placeholder="Search everything"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
          onKeyDown={({ key }) => key === "Escape" && setQuery("")}
        />
        {query === "" && <kbd>/</kbd>}
      </label>
      {filtering && (
        <FilterFields
          filters={filters}
          threads={list.threads.value}
          onChange={(next) => list.filter(next)}
        />
      )}
      <div class="sidebar-body">
        {query.trim() ? (
          <SearchResults client={client} query={query.trim()} filters={filters} />
        ) : (
          <Threads list={list} />
        )}
      </div>
      <footer>
        <IconButton
          icon={Archive}
          label="Archived threads"
          pressed={list.archived.value}
          onClick={() => list.toggleArchived()}
        />
        <IconButton icon={ChartColumn} label="Usage" onClick={() => go({ page: "usage" })} />
        <IconButton icon={SunMoon} label="Light or dark" onClick={toggleTheme} />
        <IconButton
          icon={Keyboard}
          label="Keyboard shortcuts"
          shortcut="?"
          onClick={() => setHelping(true)}
        />
        <span class="hint one-line" title={`threadle ${client.server.threadleVersion}`}>
          {[owner, readOnly && "read-only"].filter(Boolean).join(" · ") ||
            `v${client.server.threadleVersion}`}
        </span>
      </footer>
      {helping && (
        <Dialog title="Keyboard shortcuts" onClose={() => setHelping(false)}>
          <Shortcuts />
        </Dialog>
      )}
    </nav>
  );
}

function Threads({ list }: { list: ThreadList }) {
  const threads = list.threads.value;
  const complete = list.complete.value;
  return (
    <>
      {list.archived.value && <h2>Archived</h2>}
      {list.failure.value && <Pending error={list.failure.value} />}
      <ul aria-busy={list.loading.value}>
        {threads.map((thread) => (
          <ThreadRow key={thread.id} thread={thread} />
        ))}
      </ul>
      {complete && threads.length === 0 && (
        <p class="hint">
          {isFiltered(list.filters.value) ? "No thread passes the filters." : "Nothing here yet."}
        </p>
      )}
      {!complete && threads.length > 0 && (
        <button type="button" class="show-more" onClick={() => list.showMore()}>
          Show older threads
        </button>
      )}
    </>
  );
}

/** Opens the list in a window that is too narrow to keep it in view. */
export function ListButton() {
  const open = () => {
    listOpen.value = true;
  };
  return <IconButton icon={Menu} label="Show the threads" class="list-button" onClick={open} />;
}
