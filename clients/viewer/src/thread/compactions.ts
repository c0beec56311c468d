import { signal } from "@preact/signals";
import type { Client, ClientEvent, CompactionAudit } from "threadle";
import { messageOf } from "../text/format";

/** A larger context is not fetched just to mark the items that it lacks. */
const MAX_FETCHED_TOKENS = 500_000;

/** What a thread's compactions cost. */
export class Compactions {
  readonly audits = signal<CompactionAudit[] | null>(null);
  readonly failure = signal<string | undefined>(undefined);
  /** The ids of the items in the context, if anything has been compacted. */
  private readonly kept = signal<Set<string> | null>(null);
  /** The items that came after the context was asked for. */
  private since = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly threadId: string,
  ) {}

  hasLeft(itemId: string): boolean {
    return this.kept.value?.has(itemId) === false && !this.since.has(itemId);
  }

  hear({ method, params }: ClientEvent): void {
    if (method === "item/started") this.since.add(params.item.id);
    const compacted = method === "item/completed" && params.item.type === "contextCompaction";
    if (compacted || (method === "item/annotated" && this.kept.value))
      void this.refresh(params.seq);
  }

  async refresh(seq: number): Promise<void> {
    const { client, threadId } = this;
    const since = new Set<string>();
    this.since = since;
    this.kept.value = null;
    try {
      const { compactions } = await client.call("thread/audit", { threadId });
      if (this.since !== since) return;
      this.audits.value = compactions;
      this.failure.value = undefined;
      if (compactions.length === 0) return;
      const { tokens } = await client.call("thread/context", { threadId, afterSeq: seq });
      if (tokens > MAX_FETCHED_TOKENS) return;
      const { items } = await client.call("thread/context", { threadId });
      if (this.since === since)
        this.kept.value = new Set(items.map((item) => (item as { id: string }).id));
    } catch (error) {
      if (this.since === since) this.failure.value = messageOf(error);
    }
  }
}
