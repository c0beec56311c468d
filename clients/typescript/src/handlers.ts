/** Answers to the server's requests: approvals, questions, tool calls and turns. */
import type { Connection, RequestId } from "./connection.js";
import { messageOf } from "./errors.js";
import type { ServerMethod, ServerParams, ServerResult } from "./wire.js";

export interface HandlerContext {
  /** Aborts when the answer is no longer wanted: another client gave one, or the connection dropped. */
  signal: AbortSignal;
}

export type Handler<M extends ServerMethod> = (
  params: ServerParams<M>,
  context: HandlerContext,
) => ServerResult<M> | Promise<ServerResult<M>>;

const INTERNAL_ERROR = { code: -32603, data: { kind: "internal" } } as const;

export class Handlers {
  private readonly handlers = new Map<
    string,
    (params: never, context: HandlerContext) => unknown
  >();
  private readonly open = new Map<RequestId, { threadId: string; controller: AbortController }>();

  add<M extends ServerMethod>(method: M, handler: Handler<M>): () => void {
    if (this.handlers.has(method))
      throw new Error(`${method} has a handler already; remove it first`);
    this.handlers.set(method, handler);
    return () => {
      if (this.handlers.get(method) === handler) this.handlers.delete(method);
    };
  }

  async answer(connection: Connection, id: RequestId, method: string, params: unknown) {
    const handler = this.handlers.get(method);
    // The first answer wins, so a client that cannot answer stays silent for one that can.
    if (!handler || this.open.has(id)) return;
    const controller = new AbortController();
    const { signal } = controller;
    this.open.set(id, { threadId: (params as ServerParams<ServerMethod>).threadId, controller });
    try {
      const result = await handler(params as never, { signal });
      if (!signal.aborted) connection.send({ id, result });
    } catch (cause) {
      const error = { ...INTERNAL_ERROR, message: messageOf(cause) };
      if (!signal.aborted) connection.send({ id, error });
    } finally {
      if (!signal.aborted) this.open.delete(id);
    }
  }

  resolved(id: RequestId): void {
    this.open.get(id)?.controller.abort();
    this.open.delete(id);
  }

  /** Nothing more will be heard of this thread's requests. */
  unsubscribed(threadId: string): void {
    for (const [id, request] of this.open) if (request.threadId === threadId) this.resolved(id);
  }

  /** The server sends each open request again after a reconnection. */
  disconnected(): void {
    for (const id of this.open.keys()) this.resolved(id);
  }
}
