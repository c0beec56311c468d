/** What the package exports on every platform. */

/// <reference lib="es2022" preserve="true" />

export type { AgentHandler, AgentTurn, Question } from "./agent.js";
export { type CallOptions, Client, type ClientOptions } from "./client.js";
export { applyDelta } from "./deltas.js";
export { ConnectionError, ThreadleError } from "./errors.js";
export type * from "./generated/index.js";
export type { Handler, HandlerContext } from "./handlers.js";
export type { ReconnectOptions } from "./link.js";
export type { Dial, Transport, TransportEvents } from "./transport/transport.js";
export type { WebSocketOptions } from "./transport/websocket.js";
export type { LiveTurn, StartTurnParams, TurnResult } from "./turn.js";
export { VERSION } from "./version.js";
export {
  type ClientEvent,
  type ConnectionState,
  type Events,
  type Input,
  type Method,
  type PagedMethod,
  type PageEntry,
  type Params,
  type Result,
  type ServerMethod,
  type ServerParams,
  type ServerResult,
  textOf,
  threadIdOf,
} from "./wire.js";
