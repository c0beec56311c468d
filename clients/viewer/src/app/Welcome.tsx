import type { Client } from "threadle";
import { isFiltered } from "../sidebar/filters";
import { ListButton } from "../sidebar/Sidebar";
import type { ThreadList } from "../sidebar/threadList";
import { Code } from "../text/Code";
import { Shortcuts } from "./keyboard";
import { RouteLink } from "./RouteLink";
import { mayWrite } from "./server";

export function Welcome({ client, list }: { client: Client; list: ThreadList }) {
  const { threads, complete, archived, filters } = list;
  const empty =
    complete.value && threads.value.length === 0 && !archived.value && !isFiltered(filters.value);
  return (
    <main class="page">
      <header class="bar bare">
        <ListButton />
      </header>
      {empty && (
        <div class="blank">
          <img src="/assets/icon.svg" alt="" width="44" height="44" />
          <h1>No threads yet</h1>
          {!client.server.token && (
            <>
              <p>Bring in the sessions of Codex, Claude Code and other agents on this machine:</p>
              <Code text="threadle import --all" />
              <p>Or keep importing while they run:</p>
              <Code text="threadle import --all --follow" />
            </>
          )}
          {mayWrite(client) && (
            <RouteLink to={{ page: "new" }} class="button">
              Start a thread
            </RouteLink>
          )}
          <p class="hint">Threads appear here as they arrive.</p>
        </div>
      )}
      {!empty && (complete.value || threads.value.length > 0) && (
        <div class="blank">
          <h1>Pick a thread</h1>
          <Shortcuts />
        </div>
      )}
    </main>
  );
}
