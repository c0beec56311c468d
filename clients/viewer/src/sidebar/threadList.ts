import { signal } from "@preact/signals";
import type { Client, Thread } from "threadle";
import { explain } from "../text/errors";
import { patiently } from "../ui/useRequest";
import { type Filters, isFiltered, listParams, NO_FILTERS } from "./filters";

const PAGE = 50;
/** How long changes and typing gather before the list is read again. */
const SETTLE_MS = 200;

/** The stored threads, latest first, kept current by the server's notifications. */
export class ThreadList {
  readonly threads = signal<Thread[]>([]);
  readonly archived = signal(false);
  readonly filters = signal(NO_FILTERS);
  /** Whether `threads` reaches the oldest thread. */
  readonly complete = signal(false);
  readonly loading = signal(true);
  readonly failure = signal<string | undefined>(undefined);
  private wanted = PAGE;
  private request?: AbortController;
  private timer?: ReturnType<typeof setTimeout>;
  /** What was heard while a page was on its way, which may be newer than the page. */
  private heard = new Map<string, Thread | null>();

  constructor(private readonly client: Client) {
    client.on("thread/updated", ({ thread }) => this.hear(thread.id, thread));
    client.on("thread/deleted", ({ threadId }) => this.hear(threadId, null));
    client.on("thread/status/changed", ({ threadId, status }) => {
      const thread = this.threads.value.find(({ id }) => id === threadId);
      if (thread) this.hear(threadId, { ...thread, status });
    });
    // The list has no replay, so what changed while the connection was down is read afresh.
    client.on("client/state", ({ state }) => state === "open" && this.load());
    void this.load();
  }

  toggleArchived(): void {
    this.archived.value = !this.archived.value;
    this.threads.value = [];
    this.wanted = PAGE;
    void this.load();
  }

  filter(filters: Filters): void {
    this.filters.value = filters;
    this.wanted = PAGE;
    this.loading.value = true;
    this.loadSoon();
  }

  showMore(): void {
    this.wanted += 2 * PAGE;
    void this.load();
  }

  private loadSoon(): void {
    this.timer ??= setTimeout(() => this.load(), SETTLE_MS);
  }

  /** Reads from the top each time: threads move as they change, which a kept cursor would miss. */
  private async load(): Promise<void> {
    clearTimeout(this.timer);
    this.request?.abort();
    [this.timer, this.request, this.heard] = [undefined, new AbortController(), new Map()];
    const { signal } = this.request;
    this.loading.value = true;
    const order = { sortKey: "updated_at", archived: this.archived.value, limit: 100 } as const;
    const read = async () => {
      const found = [];
      await this.client.call("thread/list/subscribe", {}, { signal });
      const params = { ...order, ...listParams(this.filters.value) };
      for await (const thread of this.client.paginate("thread/list", params, { signal })) {
        if (found.push(thread) > this.wanted) break;
      }
      return found;
    };
    try {
      const found = await patiently(read, signal);
      if (signal.aborted) return;
      [this.threads.value, this.complete.value, this.failure.value] = [
        found,
        found.length <= this.wanted,
        undefined,
      ];
      this.merge(this.heard);
    } catch (error) {
      if (signal.aborted) return;
      [this.threads.value, this.failure.value] = [[], explain(error)];
    }
    this.loading.value = false;
  }

  private hear(id: string, thread: Thread | null): void {
    if (this.loading.value) this.heard.set(id, thread);
    this.merge(new Map([[id, thread]]));
    // Only the server knows what passes a filter.
    if (isFiltered(this.filters.value)) this.loadSoon();
  }

  private merge(changes: Map<string, Thread | null>): void {
    const byId = new Map(this.threads.value.map((thread) => [thread.id, thread]));
    for (const [id, thread] of changes) {
      const known = byId.get(id);
      if (!thread) byId.delete(id);
      else if (known ? thread.seq >= known.seq : !isFiltered(this.filters.value))
        byId.set(id, thread);
    }
    const sorted = [...byId.values()]
      .filter((thread) => thread.archived === this.archived.value)
      .sort((a, b) => b.updatedAt - a.updatedAt || (a.id < b.id ? 1 : -1));
    if (sorted.length > this.wanted) this.complete.value = false;
    this.threads.value = sorted.slice(0, this.wanted);
    // Older threads take the places of those that left.
    if (!this.complete.value && sorted.length < this.wanted) this.loadSoon();
  }
}
