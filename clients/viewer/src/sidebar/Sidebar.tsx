import { Archive, Keyboard, Menu, Search, SquarePen, SunMoon } from "lucide";
import { useState } from "preact/hooks";
import type { Client } from "threadle";
import { Shortcuts } from "../app/keyboard";
import { listOpen, toggleTheme } from "../app/layout";
import { RouteLink } from "../app/RouteLink";
import { go } from "../app/route";
import { Dialog } from "../ui/Dialog";
import { Icon, IconButton } from "../ui/Icon";
import { attempt } from "../ui/toast";
import { SearchResults } from "./SearchResults";
import { ThreadRow } from "./ThreadRow";
import type { ThreadList } from "./threadList";

export function Sidebar({ client, list }: { client: Client; list: ThreadList }) {
  const [query, setQuery] = useState("");
  const [helping, setHelping] = useState(false);
  const start = () =>
    attempt(async () => go({ thread: (await client.call("thread/start")).thread.id }));
  return (
    <nav class="sidebar" aria-label="Threads">
      <header class="bar bare">
        <RouteLink to={{}} class="brand grow">
          <img src="/assets/icon.svg" alt="" width="22" height="22" />
          threadle
        </RouteLink>
        <IconButton icon={SquarePen} label="New thread" onClick={start} />
      </header>
      <label class="search">
        <Icon of={Search} />
        <input
          type="search"
          aria-label="Search"
          placeholder="Search everything"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        {query === "" && <kbd>/</kbd>}
      </label>
      <div class="sidebar-body">
        {query.trim() ? (
          <SearchResults client={client} query={query.trim()} />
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
        <IconButton icon={SunMoon} label="Light or dark" onClick={toggleTheme} />
        <IconButton
          icon={Keyboard}
          label="Keyboard shortcuts"
          shortcut="?"
          onClick={() => setHelping(true)}
        />
        <span class="hint">v{client.server.threadleVersion}</span>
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
      <ul>
        {threads.map((thread) => (
          <ThreadRow key={thread.id} thread={thread} />
        ))}
      </ul>
      {complete && threads.length === 0 && <p class="hint">Nothing here yet.</p>}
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
