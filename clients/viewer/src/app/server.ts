import { type Client, connect, VERSION } from "threadle";

/**
 * The page's two connections. One connection's calls on a thread are answered in order, so those
 * that may read a whole thread have their own, where no page of the transcript waits behind them.
 */
export interface Server {
  client: Client;
  slow: Client;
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
