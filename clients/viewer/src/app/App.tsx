import { useEffect, useMemo, useState } from "preact/hooks";
import { Sidebar } from "../sidebar/Sidebar";
import { ThreadList } from "../sidebar/threadList";
import { Questions } from "../thread/questions";
import { ThreadPage } from "../thread/ThreadPage";
import { Toast } from "../ui/toast";
import { onKeyDown } from "./keyboard";
import { closeOverlays, listOpen } from "./layout";
import { route } from "./route";
import type { Server } from "./server";
import { Welcome } from "./Welcome";

export function App({ server }: { server: Server }) {
  const { client } = server;
  const list = useMemo(() => new ThreadList(client), [client]);
  const questions = useMemo(() => new Questions(client), [client]);
  const [state, setState] = useState(client.state);
  useEffect(() => client.on("client/state", (change) => setState(change.state)), [client]);
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  const { thread } = route.value;
  return (
    <div class="app" data-list-open={listOpen.value}>
      <Sidebar client={client} list={list} />
      <button
        type="button"
        class="scrim list-scrim"
        aria-label="Close the list"
        onClick={closeOverlays}
      />
      {thread ? (
        <ThreadPage key={thread} server={server} threadId={thread} questions={questions} />
      ) : (
        <Welcome list={list} />
      )}
      {state !== "open" && (
        <p class="offline" role="alert">
          <span class="pulse warn" /> Reconnecting to <code>threadle ui</code>…
        </p>
      )}
      <Toast />
    </div>
  );
}
