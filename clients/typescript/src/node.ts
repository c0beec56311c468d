/** The package's entry point in Node. */
import WebSocket from "ws";
import { Client, type ClientOptions } from "./client.js";
import { type StdioOptions, stdio } from "./transport/stdio.js";
import { type WebSocketOptions, websocket } from "./transport/websocket.js";

export * from "./common.js";
export type { StdioOptions };

/** Starts `threadle app-server`, and talks to it over its stdin and stdout. */
export function spawn(options: StdioOptions & ClientOptions = {}): Promise<Client> {
  return Client.open(stdio(options), options);
}

/** Connects to a server that listens on a websocket. */
export function connect(options: WebSocketOptions & ClientOptions): Promise<Client> {
  const { url, token } = options;
  const headers = token === undefined ? {} : { authorization: `Bearer ${token.trim()}` };
  // A thread read whole can pass the default limit of 100 MiB.
  const open = () => new WebSocket(url, { headers, maxPayload: 0, handshakeTimeout: 10_000 });
  return Client.open(websocket(url, open), options);
}
