import { ConnectionError } from "../errors.js";
import type { Dial } from "./transport.js";

/** Where the server listens. */
export interface WebSocketOptions {
  /** The address given to `threadle app-server --listen`, such as `ws://127.0.0.1:4500`. */
  url: string;
  /** The bearer token. A browser always needs it; the same user on loopback does not. */
  token?: string;
}

/** The part of a WebSocket that browsers and the `ws` package have in common. */
interface Socket {
  send(text: string): void;
  close(): void;
  addEventListener(type: "open" | "close", listener: () => void): void;
  addEventListener(type: "error", listener: (event: object) => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
}

export function websocket(url: string, open: () => Socket): Dial {
  return (events) =>
    new Promise((resolve, reject) => {
      const socket = open();
      const closed = new Promise<void>((done) => socket.addEventListener("close", () => done()));
      socket.addEventListener("message", ({ data }) => {
        if (typeof data === "string") events.message(data);
      });
      socket.addEventListener("error", (event) => {
        // Browsers do not say why a connection failed.
        const cause = "message" in event ? `: ${event.message}` : "";
        const hint = "check that the server is running, and the token";
        reject(new ConnectionError(`cannot connect to ${url}${cause}; ${hint}`));
      });
      socket.addEventListener("close", () => events.closed(`the connection to ${url} closed`));
      socket.addEventListener("open", () =>
        resolve({
          send: (text) => socket.send(text),
          close() {
            socket.close();
            return closed;
          },
        }),
      );
    });
}
