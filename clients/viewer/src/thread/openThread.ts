import { signal } from "@preact/signals";
import { type Client, type ClientEvent, type Thread, type Turn, threadIdOf } from "threadle";
import { go, type Route } from "../app/route";
import type { Server } from "../app/server";
import { messageOf } from "../text/format";
import { attempt, toast } from "../ui/toast";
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

/** The thread on the page: what is known of it, and what can be done to it. */
export class OpenThread {
  readonly thread = signal<Thread | null>(null);
  /** Why it cannot be shown. */
  readonly failure = signal<string | null>(null);
  /** Its latest turns, by id. */
  readonly turns = signal<ReadonlyMap<string, Turn>>(new Map());
  readonly client: Client;
  /** For calls that may read the whole thread. */
  readonly slow: Client;
  readonly compactions: Compactions;
  readonly transcript: Transcript;
  private readonly stop: () => void;
  private readonly subscribed: Promise<void>;

  constructor(
    { client, slow }: Server,
    readonly threadId: string,
  ) {
    this.client = client;
    this.slow = slow;
    this.compactions = new Compactions(slow, threadId);
    this.transcript = new Transcript(client, threadId);
    this.stop = client.onEvent((event) => threadIdOf(event) === threadId && this.hear(event));
    this.subscribed = this.subscribe();
  }

  close(): void {
    this.stop();
    // If the connection drops first, the worst outcome is a subscription that nobody listens to.
    this.client.call("thread/unsubscribe", { threadId: this.threadId }).catch(() => {});
  }

  get runningTurn(): Turn | undefined {
    return [...this.turns.value.values()].find((turn) => turn.status === "inProgress");
  }

  async show(place: Place): Promise<void> {
    await this.subscribed;
    if (this.failure.value) return;
    await attempt(() => this.transcript.open(place));
    // A link to an item that is not there still shows the thread.
    if (!this.transcript.opened.value && place !== "end") await this.show("end");
  }

  pin(item: ItemRef, pinned: boolean): Promise<void> {
    return attempt(() => this.client.call("item/annotate", { ...item, pinned }));
  }

  /** Forks any thread of the family, at an item or at its head, and goes to the fork. */
  fork({ threadId, itemId, turnId }: Partial<ItemRef> & { threadId: string }): Promise<void> {
    return attempt(async () => {
      const params = { threadId, lastItemId: itemId, turnId, excludeTurns: true, keepPins: true };
      go({ thread: (await this.client.call("thread/fork", params)).thread.id });
      toast("Forked. You are in the new thread.");
    });
  }

  checkOut(item: ItemRef): Promise<void> {
    return attempt(async () => {
      await this.client.call("thread/checkout", { ...item, keepPins: true });
      go({ thread: this.threadId });
      toast("Checked out. The path that you left is in the tree.");
    });
  }

  private async subscribe(): Promise<void> {
    const { client, threadId } = this;
    try {
      const { thread } = await client.call("thread/read", { threadId });
      this.thread.value = thread;
      // An archived thread can be read, but not resumed.
      if (!thread.archived) {
        this.thread.value = (
          await client.call("thread/resume", { threadId, excludeTurns: true })
        ).thread;
      }
      void this.compactions.refresh(thread.seq);
      await this.readTurns();
    } catch (error) {
      this.failure.value = messageOf(error);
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

  private hear(event: ClientEvent): void {
    const { method, params } = event;
    const thread = this.thread.value;
    this.transcript.hear(event);
    this.compactions.hear(event);
    switch (method) {
      case "thread/updated":
        this.thread.value = params.thread;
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
      case "thread/deleted":
        this.failure.value = "This thread was deleted.";
        break;
      case "thread/reverted":
      case "thread/checkedOut":
      case "thread/unarchived":
      case "item/redacted":
      case "thread/redacted":
      case "client/resync":
        void this.reload();
        break;
    }
  }

  private async reload(): Promise<void> {
    this.transcript.forgetDrafts();
    await Promise.all([this.subscribe(), this.show("end")]);
  }
}
