import { Code } from "../text/Code";
import { useRequest } from "../ui/useRequest";
import { App } from "./App";
import { token } from "./route";
import { connectToServer } from "./server";

/** Shows the app once the server has accepted the token. */
export function Gate() {
  const key = token.value;
  const { value: server, loading } = useRequest(
    async (signal) => (key === null ? undefined : connectToServer(key, signal)),
    [key],
  );
  if (loading) return null;
  if (server) return <App server={server} />;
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
