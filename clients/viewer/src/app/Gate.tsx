import { Code } from "../text/Code";
import { App } from "./App";
import { admission } from "./admission";

const REASONS = {
  needsToken: ["This page needs its token", "Run this, and open the address that it prints:"],
  refused: [
    "The server did not let this page in",
    "Its token is wrong, has expired or was revoked. Ask for a new link, or run this and open the address that it prints:",
  ],
  unreachable: ["Waiting for the server", "The page goes on by itself once this is running:"],
};

/** Shows the app once the server has accepted a token. */
export function Gate() {
  const now = admission.value;
  if (now.state === "admitted") return <App key={now.token} server={now.server} />;
  if (now.state === "starting") return null;
  const [title, advice] = REASONS[now.state];
  return (
    <main class="blank">
      <img src="/assets/icon.svg" alt="" width="44" height="44" />
      <h1>{title}</h1>
      <p>{advice}</p>
      <Code text="threadle ui" />
    </main>
  );
}
