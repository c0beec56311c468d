import { signal } from "@preact/signals";
import type { Client, ClientEvent, CompactionAudit, ItemRef } from "threadle";
import { explain } from "../text/errors";
import { patiently } from "../ui/useRequest";
import { keyOfRef } from "./transcript";

/** What the model is sent of an item: nothing, or the item less its long parts. */
export type Loss = "folded" | "masked";

/** What a thread's compactions cost. */
export class Compactions {
  readonly audits = signal<CompactionAudit[] | null>(null);
  readonly failure = signal<string | undefined>(undefined);
  /** By each item's key. */
  readonly losses = signal<ReadonlyMap<string, Loss>>(new Map());
  private request = 0;

  constructor(
    private readonly client: Client,
    private readonly threadId: string,
    private readonly closed: AbortSignal,
  ) {}

  hear({ method, params }: ClientEvent): void {
    const compacted = method === "item/completed" && params.item.type === "contextCompaction";
    if (compacted || (method === "item/annotated" && this.audits.value?.length))
      void this.refresh();
  }

  async refresh(): Promise<void> {
    const request = ++this.request;
    const marked = (items: ItemRef[] | undefined, loss: Loss) =>
      (items ?? []).map((it) => [keyOfRef(it), loss] as const);
    try {
      const audit = await patiently(
        () => this.client.call("thread/audit", { threadId: this.threadId }),
        this.closed,
      );
      if (request !== this.request) return;
      this.audits.value = audit.compactions;
      this.losses.value = new Map([
        ...marked(audit.folded, "folded"),
        ...marked(audit.masked, "masked"),
      ]);
      this.failure.value = undefined;
    } catch (error) {
      if (request === this.request) this.failure.value = explain(error);
    }
  }
}
