import { signal } from "@preact/signals";
import { type Client, type ClientEvent, type Thread, type Turn, threadIdOf } from "threadle";
import { type Route, readingPlace, route } from "../app/route";
import { mayWrite, type Server } from "../app/server";
import { explain, sentence } from "../text/errors";
import { toast } from "../ui/toast";
import { patiently } from "../ui/useRequest";
import { Compactions } from "./compactions";
import { type Place, Transcript } from "./transcript";

/** An item of any thread. */
export interface ItemRef {
  threadId: string;
  itemId: string;
  turnId?: string;
}

export function routeTo({ threadId, turnId, itemId }: ItemRef): Route {
  return { thread: threadId, turn: turnId, item: itemId };
}

/** What is known of the thread on the page. */
export class OpenThread {
  readonly thread = signal<Thread | null>(null);
  /** The agent that it has picked by name, or the empty text. */
  readonly agent = signal("");
  /** Why it cannot be shown. */
  readonly failure = signal<string | null>(null);
  /** What holds up the running turn, such as a call that is being retried. */
  readonly setback = signal<string | null>(null);
  /** Its latest turns, by id. */
  readonly turns = signal<ReadonlyMap<string, Turn>>(new Map());
  readonly client: Client;
  /** For calls that may read the whole thread. */
  readonly slow: Client;
  readonly compactions: Compactions;
  readonly transcript: Transcript;
  private readonly closed = new AbortController();
  private subscribed: Promise<void>;

  constructor(
    { client, slow }: Server,
    readonly threadId: string,
  ) {
    this.client = client;
    this.slow = slow;
    this.compactions = new Compactions(slow, threadId, this.closed.signal);
    this.transcript = new Transcript(client, threadId);
    const stop = client.onEvent(
      (event) => (threadIdOf(event) ?? threadId) === threadId && this.hear(event),
    );
    this.closed.signal.addEventListener("abort", stop);
    this.subscribed = this.subscribe();
  }

  close(): void {
    this.closed.abort();
    // If the connection drops first, the worst outcome is a subscription that nobody listens to.
    this.client.call("thread/unsubscribe", { threadId: this.threadId }).catch(() => {});
  }

  get runningTurn(): Turn | undefined {
    return [...this.turns.value.values()].find((turn) => turn.status === "inProgress");
  }

  get isWritable(): boolean {
    return mayWrite(this.client) && !this.thread.value?.archived;
  }

  /** Shows where the reader was at this address, or else the item that it names, or else the end. */
  showAddress(): Promise<void> {
    const { item, turn } = route.peek();
    return this.show(readingPlace() ?? (item ? { itemId: item, turnId: turn } : "end"));
  }

  async show(place: Place): Promise<void> {
    await this.subscribed;
    if (this.failure.value) return;
    try {
      await patiently(() => this.transcript.open(place), this.closed.signal);
    } catch (error) {
      if (this.closed.signal.aborted) return;
      toast(explain(error), { failed: true });
      // A link to an item that is not there still shows the thread.
      if (!this.transcript.opened.value && place !== "end") await this.show("end");
    }
  }

  private async subscribe(): Promise<void> {
    const { client, threadId } = this;
    const subscribe = async (signal: AbortSignal) => {
      this.thread.value = (await client.call("thread/read", { threadId }, { signal })).thread;
      // An archived thread can be read, but not resumed.
      if (!this.thread.value.archived) {
        const { thread, agent } = await client.call(
          "thread/resume",
          { threadId, excludeTurns: true },
          { signal },
        );
        [this.thread.value, this.agent.value] = [thread, agent ?? ""];
      }
      void this.compactions.refresh();
      await this.readTurns();
    };
    try {
      await patiently(subscribe, this.closed.signal);
    } catch (error) {
      this.failure.value = explain(error);
    }
  }

  private async readTurns(): Promise<void> {
    const params = { threadId: this.threadId, itemsView: "notLoaded", limit: 100 } as const;
    this.turns.value = new Map();
    const { data } = await this.client.call("thread/turns/list", params);
    // What was heard meanwhile is at least as new as the page.
    this.turns.value = new Map([
      ...data.map((turn) => [turn.id, turn] as const),
      ...this.turns.value,
    ]);
  }

  /** What a list shows of a thread, such as its name, is not replayed after a reconnection. */
  private async readSummary(): Promise<void> {
    const read = await this.client
      .call("thread/read", { threadId: this.threadId })
      .catch(() => undefined);
    if (read && read.thread.seq >= (this.thread.value?.seq ?? 0)) this.thread.value = read.thread;
  }

  private hear(event: ClientEvent): void {
    const { method, params } = event;
    const thread = this.thread.value;
    this.transcript.hear(event);
    this.compactions.hear(event);
    if (method.startsWith("item/") || method.startsWith("turn/")) this.setback.value = null;
    switch (method) {
      case "client/state":
        if (params.state === "open") void this.readSummary();
        break;
      case "thread/updated":
        this.thread.value = params.thread;
        break;
      case "thread/settings/updated":
        this.agent.value = params.threadSettings.agent ?? "";
        break;
      case "thread/status/changed":
        if (thread) this.thread.value = { ...thread, status: params.status };
        break;
      case "turn/started":
      case "turn/completed":
        this.turns.value = new Map([...this.turns.value].slice(-200)).set(
          params.turn.id,
          params.turn,
        );
        break;
      case "error":
        if (params.willRetry)
          this.setback.value = `Trying again. ${sentence(params.error.message)}`;
        break;
      case "warning":
        toast(sentence(params.message), { failed: true });
        break;
      case "thread/deleted":
        this.failure.value = "This thread was deleted.";
        break;
      case "thread/reverted":
      case "thread/checkedOut":
        this.reload();
        void this.show("end");
        break;
      case "thread/unarchived":
      case "item/redacted":
      case "thread/redacted":
      case "client/resync":
        this.reload();
        void this.show(readingPlace() ?? "end");
        break;
    }
  }

  private reload(): void {
    this.transcript.forgetDrafts();
    this.subscribed = this.subscribe();
  }
}
