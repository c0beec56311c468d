import { signal } from "@preact/signals";
import type { Client, Thread } from "threadle";
import { attempt } from "../ui/toast";

const PAGE = 50;

/** The stored threads, latest first, kept current by the server's notifications. */
export class ThreadList {
  readonly threads = signal<Thread[]>([]);
  readonly archived = signal(false);
  /** Whether `threads` reaches the oldest thread. */
  readonly complete = signal(false);
  private wanted = PAGE;
  private loading?: AbortController;

  constructor(private readonly client: Client) {
    client.on("thread/updated", ({ thread }) => this.merge([thread]));
    client.on("thread/deleted", ({ threadId }) => this.remove(threadId));
    client.on("thread/status/changed", ({ threadId, status }) => {
      const thread = this.threads.value.find(({ id }) => id === threadId);
      if (thread) this.merge([{ ...thread, status }]);
    });
    // The list has no replay, so what changed while the connection was down is read afresh.
    client.on("client/state", ({ state }) => state === "open" && this.load(true));
    void attempt(async () => {
      await client.call("thread/list/subscribe");
      await this.load(true);
    });
  }

  toggleArchived(): Promise<void> {
    this.archived.value = !this.archived.value;
    this.wanted = PAGE;
    return this.load(true);
  }

  showMore(): Promise<void> {
    this.wanted += 2 * PAGE;
    return this.load(false);
  }

  /** Reads from the top each time: threads move as they change, which a kept cursor would miss. */
  private load(afresh: boolean): Promise<void> {
    this.loading?.abort();
    this.loading = new AbortController();
    const { signal } = this.loading;
    if (afresh) this.threads.value = [];
    this.complete.value = false;
    const params = { sortKey: "updated_at", archived: this.archived.value, limit: 100 } as const;
    return attempt(async () => {
      const found = [];
      for await (const thread of this.client.paginate("thread/list", params)) {
        if (signal.aborted || found.push(thread) > this.wanted) break;
      }
      if (signal.aborted) return;
      this.complete.value = true;
      this.merge(found);
    });
  }

  private merge(changed: Thread[]): void {
    const byId = new Map(this.threads.value.map((thread) => [thread.id, thread]));
    for (const thread of changed) {
      if (thread.seq >= (byId.get(thread.id)?.seq ?? 0)) byId.set(thread.id, thread);
    }
    const sorted = [...byId.values()]
      .filter((thread) => thread.archived === this.archived.value)
      .sort((a, b) => b.updatedAt - a.updatedAt || (a.id < b.id ? 1 : -1));
    if (sorted.length > this.wanted) this.complete.value = false;
    this.threads.value = sorted.slice(0, this.wanted);
  }

  private remove(threadId: string): void {
    this.threads.value = this.threads.value.filter(({ id }) => id !== threadId);
  }
}
