/** What a connection has asked the server for, kept so that the next connection can ask again. */
import type { Connection } from "./connection.js";
import { StreamMender } from "./deltas.js";
import { ThreadleError } from "./errors.js";
import {
  type ClientEvent,
  type Method,
  type Params,
  type Result,
  seqOf,
  threadIdOf,
} from "./wire.js";

/** A successful call. It narrows on `method`. */
export type Outcome = {
  [M in Method]: { method: M; params: Params<M>; result: Result<M> };
}[Method];

interface Subscription {
  /** The last change that was delivered. */
  seq: number;
  /** Whether the connection dropped, and the replay has not begun. */
  behind: boolean;
  streams: StreamMender;
}

export class Subscriptions {
  private readonly threads = new Map<string, Subscription>();
  private readonly agents = new Map<string, Params<"agent/attach">>();
  private readonly guards = new Map<string, Params<"thread/guard">>();
  private list = false;

  constructor(private readonly deliver: (event: ClientEvent) => void) {}

  has(threadId: string): boolean {
    return this.threads.has(threadId);
  }

  /** Notes what a successful call subscribed to. */
  onResult(call: Outcome): void {
    switch (call.method) {
      case "thread/start":
      case "thread/fork":
      case "thread/restore":
        this.follow(call.result.thread.id, call.result.thread.seq);
        break;
      case "thread/resume":
        this.onResumed(call.params, call.result);
        break;
      case "thread/unsubscribe":
        this.threads.delete(call.params.threadId);
        break;
      case "thread/list/subscribe":
      case "thread/list/unsubscribe":
        this.list = call.method === "thread/list/subscribe";
        break;
      case "thread/guard":
        this.guards.set(call.params.threadId, call.params);
        break;
      case "thread/unguard":
        this.guards.delete(call.params.threadId);
        break;
      case "agent/attach":
        this.agents.set(JSON.stringify(call.params), call.params);
        break;
    }
  }

  onNotification(event: ClientEvent): void {
    const threadId = threadIdOf(event);
    const thread = threadId === undefined ? undefined : this.threads.get(threadId);
    if (threadId === undefined || !thread) {
      this.deliver(event);
      return;
    }
    const seq = seqOf(event);
    if (event.method === "thread/deleted") {
      this.threads.delete(threadId);
    } else if (seq !== undefined) {
      // Some changes go to every connection. The replay brings this one again, in its place.
      if (thread.behind) return;
      thread.seq = Math.max(thread.seq, seq);
    }
    for (const mended of thread.streams.mend(event)) this.deliver(mended);
  }

  disconnected(): void {
    for (const thread of this.threads.values()) {
      thread.behind = true;
      thread.streams.disconnected();
    }
  }

  async restore(connection: Connection): Promise<void> {
    await Promise.all([
      this.list && connection.call("thread/list/subscribe", {}),
      ...[...this.agents].map(([key, params]) =>
        unlessRefused(connection.call("agent/attach", params), () => this.agents.delete(key)),
      ),
      ...[...this.guards].map(([key, params]) =>
        unlessRefused(connection.call("thread/guard", params), () => this.guards.delete(key)),
      ),
      ...[...this.threads].map(([threadId, { seq }]) =>
        unlessRefused(connection.call("thread/resume", { threadId, afterSeq: seq }), () => {
          this.threads.delete(threadId);
          this.deliver({ method: "client/resync", params: { threadId } });
        }),
      ),
    ]);
  }

  private onResumed({ afterSeq }: Params<"thread/resume">, result: Result<"thread/resume">): void {
    const threadId = result.thread.id;
    const known = this.threads.get(threadId);
    if (known?.behind && !result.resync) {
      known.behind = false;
      return;
    }
    // A replay follows its reply, so `seq` moves up only as the replayed changes arrive.
    this.follow(threadId, afterSeq == null || result.resync ? result.thread.seq : afterSeq);
    if (known?.behind) this.deliver({ method: "client/resync", params: { threadId } });
  }

  private follow(threadId: string, seq: number): void {
    this.threads.set(threadId, { seq, behind: false, streams: new StreamMender() });
  }
}

/** Calls `refused` if the server says no, as it does of a thread that was deleted meanwhile. */
async function unlessRefused(call: Promise<unknown>, refused: () => void): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!(error instanceof ThreadleError)) throw error;
    refused();
  }
}
