/** Views of the generated method maps. */
import type {
  ClientNotifications,
  ClientRequests,
  ServerNotifications,
  ServerRequests,
  UserInput,
} from "./generated/index.js";

/** A method that a client can call. */
export type Method = keyof ClientRequests;
export type Params<M extends Method> = ClientRequests[M]["params"];
export type Result<M extends Method> = ClientRequests[M]["result"];

/** A method that returns its results a page at a time. */
export type PagedMethod = {
  [M in Method]: "nextCursor" | "data" extends keyof Result<M> ? M : never;
}[Method];
/** One result of a paged method. */
export type PageEntry<M extends PagedMethod> =
  Result<M> extends { data: (infer Entry)[] } ? Entry : never;

/** A request that the server can send to a client. */
export type ServerMethod = keyof ServerRequests;
export type ServerParams<M extends ServerMethod> = ServerRequests[M]["params"];
export type ServerResult<M extends ServerMethod> = ServerRequests[M]["result"];

/** A notification that a client can send. */
export type NotifyMethod = keyof ClientNotifications;

export type ConnectionState = "open" | "reconnecting" | "closed";

/** The server's notifications, and two events of the client's own. */
export interface Events extends ServerNotifications {
  /** The connection dropped, came back or ended. */
  "client/state": { state: ConnectionState };
  /** A thread's missed changes could not be replayed after a reconnection: read it afresh. */
  "client/resync": { threadId: string };
}

/** Any event. It narrows on `method`. */
export type ClientEvent<M extends keyof Events = keyof Events> = {
  [K in M]: { method: K; params: Events[K] };
}[M];

export function threadIdOf({ params }: ClientEvent): string | undefined {
  if ("threadId" in params) return params.threadId ?? undefined;
  return "thread" in params ? params.thread.id : undefined;
}

export function turnIdOf({ params }: ClientEvent): string | undefined {
  if ("turnId" in params) return params.turnId ?? undefined;
  return "turn" in params ? params.turn.id : undefined;
}

/** The number of the durable change that an event reports, if it reports one. */
export function seqOf({ params }: ClientEvent): number | undefined {
  return "seq" in params ? (params.seq ?? undefined) : undefined;
}

/** A user's message: plain text, or parts. */
export type Input = string | UserInput[];

export function partsOf(input: Input): UserInput[] {
  return typeof input === "string" ? [{ type: "text", text: input }] : input;
}

/** The text parts of a user's message, a line apart. */
export function textOf(parts: UserInput[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** A random key. `crypto.randomUUID` is missing from pages served over plain HTTP. */
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
