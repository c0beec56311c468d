/** The package's entry point in a browser, which has no `spawn`. */
import { Client, type ClientOptions } from "./client.js";
import { type WebSocketOptions, websocket } from "./transport/websocket.js";

export * from "./common.js";

/** Connects to a server that listens on a websocket, and allows this page's origin. */
export function connect(options: WebSocketOptions & ClientOptions): Promise<Client> {
  const { url, token } = options;
  // A page cannot set headers, and a URL ends up in logs, so the token goes as a subprotocol.
  const protocols = token === undefined ? [] : ["threadle", `bearer.${base64url(token.trim())}`];
  return Client.open(
    websocket(url, () => new WebSocket(url, protocols)),
    options,
  );
}

function base64url(text: string): string {
  const base64 = btoa(String.fromCharCode(...new TextEncoder().encode(text)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
