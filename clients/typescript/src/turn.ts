/** A live turn, as the editor that asked for it sees it. */
import { Channel, Deferred, onAbort } from "./async.js";
import type { Client } from "./client.js";
import { ConnectionError } from "./errors.js";
import type { ThreadItem, Turn } from "./generated/index.js";
import { type ClientEvent, type Input, type Params, partsOf, randomId, turnIdOf } from "./wire.js";

/** The params of `turn/start`, whose `input` may be plain text. */
export type StartTurnParams = Omit<Params<"turn/start">, "input"> & { input: Input };

/** An ended turn, with all its items. */
export interface TurnResult extends Turn {
  /** The text of the last agent message, if there is one. */
  text: string | null;
}

/**
 * A running turn. Iterate over it, once, for its events up to `turn/completed`; or await `result()`;
 * or both. Leaving the loop early does not stop the turn.
 */
export class LiveTurn implements AsyncIterable<ClientEvent> {
  private readonly events = new Channel<ClientEvent>();
  private readonly outcome = new Deferred<Turn>();
  private readonly items = new Map<string, ThreadItem>();
  private sawStart = false;

  private constructor(
    private readonly client: Client,
    readonly threadId: string,
    readonly id: string,
  ) {}

  /** @internal */
  static async start(client: Client, params: StartTurnParams, signal?: AbortSignal) {
    signal?.throwIfAborted();
    const { threadId } = params;
    const listening = new AbortController();
    // Listening starts before the request, so that no event can come before it.
    const events = client.events({ threadId, signal: listening.signal });
    try {
      const turn = await startOnce(client, params);
      const live = new LiveTurn(client, threadId, turn.id);
      const stop = onAbort(signal, () => {
        // The turn may have just ended by itself, which is as good.
        live.interrupt().catch(() => {});
        listening.abort(signal?.reason);
      });
      void live.follow(turn, events).finally(() => {
        stop();
        listening.abort();
      });
      return live;
    } catch (error) {
      listening.abort();
      throw error;
    }
  }

  [Symbol.asyncIterator](): AsyncIterator<ClientEvent> {
    return this.events[Symbol.asyncIterator]();
  }

  /** The turn, once it has ended. A failed or interrupted turn is a result too: see its `status`. */
  async result(): Promise<TurnResult> {
    const turn = await this.outcome.promise;
    const last = turn.items.findLast((item) => item.type === "agentMessage");
    return { ...turn, text: last?.text ?? null };
  }

  /** Adds a user message to the turn. */
  async steer(input: Input): Promise<void> {
    const { threadId, id: expectedTurnId } = this;
    await this.client.call("turn/steer", { threadId, expectedTurnId, input: partsOf(input) });
  }

  /** Stops the turn. Its events go on until `turn/completed`. */
  async interrupt(): Promise<void> {
    await this.client.call("turn/interrupt", { threadId: this.threadId, turnId: this.id });
  }

  private async follow(started: Turn, events: AsyncIterable<ClientEvent>): Promise<void> {
    try {
      // A message that was sent before gets the turn that it began then, which may have ended.
      const ended = started.status === "inProgress" ? await this.relay(events) : started;
      const items = this.sawStart ? [...this.items.values()] : await this.storedItems();
      this.outcome.resolve({ ...ended, items, itemsView: "full" });
      this.events.end();
    } catch (error) {
      this.outcome.reject(error);
      this.events.end(error);
    }
  }

  /** Passes this turn's events on until it ends. */
  private async relay(events: AsyncIterable<ClientEvent>): Promise<Turn> {
    for await (const event of events) {
      if (event.method === "client/resync" || event.method === "thread/deleted") {
        this.events.push(event);
        this.sawStart = false;
        const turn = await this.storedTurn();
        if (turn.status !== "inProgress") return turn;
      } else if (turnIdOf(event) === this.id) {
        this.events.push(event);
        const { method, params } = event;
        if (method === "turn/started") this.sawStart = true;
        if (method === "item/completed" || (method === "item/started" && params.seq != null)) {
          this.items.set(params.item.id, params.item);
        }
        if (method === "turn/completed") return params.turn;
      }
    }
    throw this.client.signal.reason;
  }

  private async storedTurn(): Promise<Turn> {
    const params = { threadId: this.threadId, itemsView: "notLoaded" } as const;
    for await (const turn of this.client.paginate("thread/turns/list", params)) {
      if (turn.id === this.id) return turn;
    }
    throw new Error(`turn ${this.id} has left the path of thread ${this.threadId}`);
  }

  private async storedItems(): Promise<ThreadItem[]> {
    const params = { threadId: this.threadId, turnId: this.id, limit: 100 };
    const items = [];
    for await (const { item } of this.client.paginate("thread/items/list", params))
      items.push(item);
    return items;
  }
}

/** How often a message is sent before a connection that keeps dropping is reported. */
const MAX_SENDS = 3;

/** Sends `turn/start` again if the connection drops. Its key makes the server store it once. */
async function startOnce(client: Client, { input, ...rest }: StartTurnParams): Promise<Turn> {
  const clientUserMessageId = rest.clientUserMessageId ?? randomId();
  const params = { ...rest, input: partsOf(input), clientUserMessageId };
  for (let sends = 1; ; sends++) {
    try {
      return (await client.call("turn/start", params)).turn;
    } catch (error) {
      if (!(error instanceof ConnectionError) || sends === MAX_SENDS) throw error;
    }
  }
}
