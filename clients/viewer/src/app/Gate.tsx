import { connect, VERSION } from "threadle";
import { Code } from "../text/Code";
import { useRequest } from "../ui/useRequest";
import { App } from "./App";
import { token } from "./route";

function open(key: string, signal: AbortSignal) {
  const url = new URL("/ws", location.href.replace(/^http/, "ws")).href;
  const clientInfo = { name: "threadle-ui", version: VERSION };
  const reconnect = { maxAttempts: Number.POSITIVE_INFINITY, maxDelayMs: 2000 };
  return connect({ url, token: key, clientInfo, reconnect, signal });
}

/** Shows the app once the server has accepted the token. */
export function Gate() {
  const key = token.value;
  const { value: client, loading } = useRequest(
    async (signal) => {
      if (key === null) return undefined;
      const opened = await open(key, signal);
      signal.addEventListener("abort", () => opened.close());
      return opened;
    },
    [key],
  );
  if (loading) return null;
  if (client) return <App client={client} />;
  return (
    <main class="blank">
      <img src="/assets/icon.svg" alt="" width="44" height="44" />
      <h1>{key === null ? "This page needs its token" : "The server did not let this page in"}</h1>
      <p>
        {key !== null && "It has stopped, or the token is wrong. "}
        Run this, and open the address that it prints:
      </p>
      <Code text="threadle ui" />
    </main>
  );
}
