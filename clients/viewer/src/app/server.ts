import { type Client, connect, VERSION } from "threadle";

/**
 * The page's two connections. One connection's calls on a thread are answered in order, so those
 * that may read a whole thread have their own, where no page of the transcript waits behind them.
 */
export interface Server {
  client: Client;
  slow: Client;
}

/** Whether the server takes this token. A browser does not say why a websocket was refused. */
export async function probe(token: string): Promise<"accepted" | "refused" | "unreachable"> {
  if (!/^[!-~]+$/.test(token)) return "refused";
  const headers = { authorization: `Bearer ${token}` };
  const body = JSON.stringify({ id: 1, method: "agent/list" });
  const response = await fetch("/rpc", { method: "POST", headers, body }).catch(() => undefined);
  if (response?.status === 401 || response?.status === 403) return "refused";
  return response?.ok ? "accepted" : "unreachable";
}

export function mayWrite(client: Client): boolean {
  return !client.server.token?.readOnly;
}

/** The connections last until `signal` aborts. */
export async function connectToServer(token: string, signal: AbortSignal): Promise<Server> {
  const open = async () => {
    const client = await connect({
      url: new URL("/ws", location.href.replace(/^http/, "ws")).href,
      token,
      clientInfo: { name: "threadle-ui", version: VERSION },
      reconnect: { maxAttempts: Number.POSITIVE_INFINITY, maxDelayMs: 2000 },
      signal,
    });
    signal.addEventListener("abort", () => client.close());
    return client;
  };
  const [client, slow] = await Promise.all([open(), open()]);
  return { client, slow };
}
