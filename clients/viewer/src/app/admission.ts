/** Getting in, and staying in for as long as a token holds. */
import { effect, signal } from "@preact/signals";
import { toast } from "../ui/toast";
import { pause } from "../ui/useRequest";
import { offeredToken } from "./route";
import { connectToServer, probe, type Server } from "./server";
import { stored } from "./stored";

export type Admission =
  | { state: "starting" | "needsToken" | "refused" | "unreachable" }
  | { state: "admitted"; token: string; server: Server };

const RETRY_MS = 1000;

const savedToken = stored("token");
export const admission = signal<Admission>({ state: "starting" });

/** Ends the connections in use. */
let leave = () => {};

effect(() => {
  const tokens = [offeredToken.value?.token, savedToken.value].filter((token) => token != null);
  const attempt = new AbortController();
  // A task of its own, so that the effect does not depend on what that reads.
  queueMicrotask(() => keepAdmitted([...new Set(tokens)], attempt.signal));
  return () => attempt.abort();
});

async function keepAdmitted(tokens: string[], overtaken: AbortSignal): Promise<void> {
  const settle = (next: Admission) => {
    leave();
    admission.value = next;
  };
  for (const token of tokens) {
    for (; !overtaken.aborted; await pause(RETRY_MS)) {
      const now = admission.value;
      const isIn = now.state === "admitted" && now.token === token;
      if (isIn && now.server.client.state === "open") {
        if (offeredToken.value) accept(token, tokens);
        continue;
      }
      const verdict = await probe(token);
      if (overtaken.aborted) return;
      if (verdict === "refused") break;
      // A client that is in reconnects by itself.
      if (isIn) continue;
      const session = new AbortController();
      const server =
        verdict === "accepted" &&
        (await connectToServer(token, session.signal).catch(() => undefined));
      if (!server || overtaken.aborted) {
        session.abort();
        if (!overtaken.aborted && now.state !== "admitted") settle({ state: "unreachable" });
        continue;
      }
      settle({ state: "admitted", token, server });
      leave = () => session.abort();
      accept(token, tokens);
    }
  }
  if (!overtaken.aborted) settle({ state: tokens.length > 0 ? "refused" : "needsToken" });
}

function accept(token: string, tried: string[]): void {
  if (token !== tried[0])
    toast("That link’s token was refused, so the page kept its own.", { failed: true });
  savedToken.value = token;
  offeredToken.value = null;
}
