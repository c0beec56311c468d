import { useEffect, useMemo, useState } from "preact/hooks";
import { Questions } from "../questions/questions";
import { Sidebar } from "../sidebar/Sidebar";
import { ThreadList } from "../sidebar/threadList";
import { NewThread } from "../thread/NewThread";
import { ThreadPage } from "../thread/ThreadPage";
import { Confirmation } from "../ui/confirm";
import { Toast } from "../ui/toast";
import { UsagePage } from "../usage/UsagePage";
import { listenToKeys } from "./keyboard";
import { closeOverlays, listOpen } from "./layout";
import { route } from "./route";
import { mayWrite, type Server } from "./server";
import { Welcome } from "./Welcome";

export function App({ server }: { server: Server }) {
  const { client } = server;
  const list = useMemo(() => new ThreadList(client), [client]);
  const questions = useMemo(() => new Questions(client), [client]);
  const [state, setState] = useState(client.state);
  useEffect(() => client.on("client/state", (change) => setState(change.state)), [client]);
  useEffect(() => {
    const mounted = new AbortController();
    listenToKeys(mounted.signal);
    return () => mounted.abort();
  }, []);

  const { page, thread } = route.value;
  const shown = () => {
    if (thread)
      return <ThreadPage key={thread} server={server} threadId={thread} questions={questions} />;
    if (page === "usage") return <UsagePage client={server.slow} />;
    if (page === "new" && mayWrite(client)) return <NewThread client={client} list={list} />;
    return <Welcome client={client} list={list} />;
  };
  return (
    <div class="app" data-list-open={listOpen.value}>
      <Sidebar client={client} list={list} />
      <button
        type="button"
        class="scrim list-scrim"
        aria-label="Close the list"
        onClick={closeOverlays}
      />
      {shown()}
      {state !== "open" && (
        <p class="offline" role="alert">
          <span class="pulse warn" /> Reconnecting to <code>threadle ui</code>…
        </p>
      )}
      <Confirmation />
      <Toast />
    </div>
  );
}
