import { type AgentHandler, attachAgent } from "./agent.js";
import { abortable, Channel, onAbort } from "./async.js";
import type { Connection } from "./connection.js";
import { ConnectionError } from "./errors.js";
import type {
  ClientInfo,
  ClientNotifications,
  InitializeResponse,
  ServerNotifications,
} from "./generated/index.js";
import { type Handler, Handlers } from "./handlers.js";
import { Link, type ReconnectOptions } from "./link.js";
import { type Outcome, Subscriptions } from "./subscriptions.js";
import type { Dial } from "./transport/transport.js";
import { LiveTurn, type StartTurnParams } from "./turn.js";
import { VERSION } from "./version.js";
import {
  type ClientEvent,
  type ConnectionState,
  type Events,
  type Method,
  type NotifyMethod,
  type PagedMethod,
  type PageEntry,
  type Params,
  type Result,
  type ServerMethod,
  threadIdOf,
} from "./wire.js";

export interface CallOptions {
  /** Stops the wait. A request that was already sent may still take effect. */
  signal?: AbortSignal;
}

export interface ClientOptions extends CallOptions {
  /** Who is calling. Its `name` becomes the `originator` of the threads that it starts. */
  clientInfo?: ClientInfo;
  /** Notifications that the server should not send. */
  optOut?: (keyof ServerNotifications)[];
  /** How to reconnect, or `false` not to. The first connection is never retried. */
  reconnect?: ReconnectOptions | boolean;
}

/** `params` may be left out where the method requires none. */
type Arguments<M extends Method> =
  Record<string, never> extends Params<M>
    ? [params?: Params<M>, options?: CallOptions]
    : [params: Params<M>, options?: CallOptions];

/**
 * A connection to threadle. When it drops, the client connects again, resumes each subscribed thread
 * after the last change that it saw, attaches its agent again, and guards what it guarded.
 */
export class Client {
  /** What the server said of itself. */
  server!: InitializeResponse;
  private readonly listeners = new Set<(event: ClientEvent) => void>();
  private readonly subscriptions = new Subscriptions((event) => this.emit(event));
  private readonly handlers = new Handlers();
  private readonly link: Link;
  private closing = false;

  private constructor(dial: Dial, options: ClientOptions) {
    const { reconnect = true } = options;
    this.link = new Link(
      dial,
      {
        prepare: (connection) => this.prepare(connection, options),
        result: (method, params, result) => {
          const outcome = { method, params, result } as Outcome;
          this.subscriptions.onResult(outcome);
          if (outcome.method === "thread/unsubscribe")
            this.handlers.unsubscribed(outcome.params.threadId);
        },
        notification: (method, params) =>
          this.subscriptions.onNotification({ method, params } as ClientEvent),
        request: (...request) => void this.handlers.answer(...request),
        disconnected: () => {
          this.subscriptions.disconnected();
          this.handlers.disconnected();
        },
        stateChanged: (state) => this.emit({ method: "client/state", params: { state } }),
      },
      reconnect === true ? {} : reconnect || { maxAttempts: 0 },
    );
    this.on("serverRequest/resolved", ({ requestId }) => this.handlers.resolved(requestId));
  }

  /** Connects over a transport of your own. `connect` and `spawn` cover the usual two. */
  static async open(dial: Dial, options: ClientOptions = {}): Promise<Client> {
    const client = new Client(dial, options);
    try {
      await abortable(client.link.connect(), options.signal);
      return client;
    } catch (error) {
      void client.close();
      throw error;
    }
  }

  get state(): ConnectionState {
    return this.link.state;
  }

  /** Aborts when the client is closed or gives up reconnecting. Its `reason` says which. */
  get signal(): AbortSignal {
    return this.link.signal;
  }

  /**
   * Calls a method. A call made while the client is reconnecting waits for it.
   *
   * @throws {ThreadleError} if the server refuses.
   * @throws {ConnectionError} if the connection drops before the answer.
   */
  async call<M extends Method>(method: M, ...[params, options]: Arguments<M>): Promise<Result<M>> {
    const signal = options?.signal;
    signal?.throwIfAborted();
    const connection = this.link.current ?? (await abortable(this.link.ready(), signal));
    return abortable(connection.call(method, params ?? ({} as Params<M>)), signal);
  }

  /** Streams progress in a turn that this connection owns. Dropped while there is no connection. */
  notify<M extends NotifyMethod>(method: M, params: ClientNotifications[M]): void {
    this.link.current?.send({ method, params });
  }

  /** Every entry of a paged method. Each page is fetched when the one before is used up. */
  async *paginate<M extends PagedMethod>(
    method: M,
    ...[params, options]: Arguments<M>
  ): AsyncGenerator<PageEntry<M>, void, undefined> {
    let next: object = { ...params };
    for (;;) {
      const result = await this.call(method, ...([next, options] as Arguments<M>));
      const page = result as { data: PageEntry<M>[]; nextCursor?: string | null };
      yield* page.data;
      if (page.nextCursor == null) return;
      next = { ...params, cursor: page.nextCursor };
    }
  }

  /** Listens for one kind of event. Returns a function that stops listening. */
  on<M extends keyof Events>(method: M, listener: (params: Events[M]) => void): () => void {
    return this.onEvent((event) => {
      if (event.method === method) listener(event.params as Events[M]);
    });
  }

  /** Listens for every event. Returns a function that stops listening. */
  onEvent(listener: (event: ClientEvent) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /**
   * The events from now on, of one thread or of all. This does not subscribe: `thread/start`,
   * `thread/resume` and `thread/fork` do. It throws when `signal` aborts or the connection is lost
   * for good, and ends when the client is closed.
   */
  events({
    threadId,
    signal,
  }: CallOptions & { threadId?: string } = {}): AsyncIterable<ClientEvent> {
    const stops: (() => void)[] = [];
    const channel = new Channel<ClientEvent>(() => {
      for (const stop of stops) stop();
    });
    stops.push(
      this.onEvent((event) => {
        if (threadId === undefined || threadIdOf(event) === threadId) channel.push(event);
      }),
    );
    stops.push(onAbort(signal, () => channel.end(signal?.reason)));
    stops.push(
      onAbort(this.signal, () => channel.end(this.closing ? undefined : this.signal.reason)),
    );
    return channel;
  }

  /**
   * Answers one kind of request from the server, such as an approval or a tool call. A request with
   * no handler is left to the thread's other subscribers. Returns a function that removes the handler.
   */
  handle<M extends ServerMethod>(method: M, handler: Handler<M>): () => void {
    return this.handlers.add(method, handler);
  }

  /** Sends a user's message, subscribing to its thread first. Aborting `signal` interrupts the turn. */
  async startTurn(params: StartTurnParams, options: CallOptions = {}): Promise<LiveTurn> {
    const { threadId } = params;
    if (!this.subscriptions.has(threadId)) {
      await this.call("thread/resume", { threadId, excludeTurns: true }, options);
    }
    return LiveTurn.start(this, params, options.signal);
  }

  /**
   * Offers this client as an agent. `run` is called for each turn, which completes when it returns
   * and fails when it throws. A client can be one agent.
   */
  attachAgent(params: Params<"agent/attach">, run: AgentHandler): Promise<void> {
    return attachAgent(this, params, run);
  }

  /** Ends the connection. Calls that are still waiting get a `ConnectionError`. */
  close(): Promise<void> {
    this.closing ||= !this.signal.aborted;
    return this.link.close(new ConnectionError("the client is closed"));
  }

  private async prepare(connection: Connection, options: ClientOptions): Promise<void> {
    this.server = await connection.call("initialize", {
      clientInfo: options.clientInfo ?? { name: "threadle-typescript", version: VERSION },
      capabilities: { extendedItems: true, optOutNotificationMethods: options.optOut },
    });
    connection.send({ method: "initialized" });
    await this.subscriptions.restore(connection);
  }

  private emit(event: ClientEvent): void {
    for (const listener of [...this.listeners]) {
      try {
        listener(event);
      } catch (error) {
        // As with an EventTarget: the error is reported, and the other listeners still hear.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
