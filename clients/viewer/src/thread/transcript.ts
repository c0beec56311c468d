import { batch, computed, signal } from "@preact/signals";
import type {
  Client,
  ClientEvent,
  ItemRef,
  SortDirection,
  ThreadItem,
  ThreadItemEntry,
} from "threadle";
import { Drafts } from "./drafts";

const PAGE = 60;
/** The most items held and drawn at once, however long the thread is. */
const CAPACITY = 4 * PAGE;
/** How long events gather before they are drawn: usually, and after a large batch. */
const FRAME_MS = 16;
const BURST_MS = 250;

/** An item in its turn. One that was heard of, and not listed, lacks some of the rest. */
export type Entry = Pick<ThreadItemEntry, "turnId" | "item"> & Partial<ThreadItemEntry>;

/** Where a transcript is opened. With an `offset` it is where the reader was, and not a link's target. */
export type Place = "start" | "end" | { itemId: string; turnId?: string; offset?: number };

/** An item's id is unique only within its turn. */
export function keyOf({ turnId, item }: Entry): string {
  return keyOfRef({ turnId, itemId: item.id });
}

export function keyOfRef({ turnId, itemId }: ItemRef): string {
  return `${turnId} ${itemId}`;
}

interface Span {
  entries: Entry[];
  atStart: boolean;
  atEnd: boolean;
  /** Whether these items are on the thread's path, and not on a branch that it left. */
  onPath: boolean;
  /** The item that it was opened at, by key. */
  openedAt?: string;
}

/** A window onto a thread's items, which slides as the reader scrolls and grows as the agent works. */
export class Transcript {
  readonly span = signal<Span>({ entries: [], atStart: false, atEnd: false, onPath: true });
  /** A new object each time that the window is opened somewhere, for the view to scroll there. */
  readonly opened = signal<{ place: Place } | null>(null);
  private readonly drafts = new Drafts();
  /** Whether the reader is at the bottom, so that old items may go to make room for new ones. */
  following = true;
  /** The changes heard while a page is on its way. It may or may not hold them. */
  private held?: ClientEvent[];
  private readonly heard: ClientEvent[] = [];
  private inBurst = false;
  private request = 0;

  readonly rows = computed(() => {
    const { entries, atEnd, onPath } = this.span.value;
    const drafts = new Map(this.drafts.entries.value);
    const rows = entries.map((entry) => {
      const draft = drafts.get(keyOf(entry));
      return draft && drafts.delete(keyOf(entry)) ? { ...entry, item: draft.item } : entry;
    });
    return atEnd && onPath ? [...rows, ...drafts.values()] : rows;
  });

  constructor(
    private readonly client: Client,
    private readonly threadId: string,
  ) {}

  isStreaming(entry: Entry): boolean {
    return this.drafts.entries.value.has(keyOf(entry));
  }

  /** An item that is being streamed, or is in the window. */
  find(ref: ItemRef): ThreadItem | undefined {
    const key = keyOfRef(ref);
    return (
      this.drafts.entries.value.get(key) ??
      this.span.value.entries.find((entry) => keyOf(entry) === key)
    )?.item;
  }

  open(place: Place): Promise<void> {
    return this.load(
      () => this.read(place),
      (span) => {
        this.span.value = span;
        this.following = place === "end";
        this.opened.value = { place };
      },
    );
  }

  /** Adds a page at one end, and drops from the other what no longer fits. */
  async extend(direction: SortDirection): Promise<void> {
    const { entries, atStart, atEnd } = this.span.value;
    const edge = entries.at(direction === "asc" ? -1 : 0);
    if (this.held || !edge || (direction === "asc" ? atEnd : atStart)) return;
    await this.load(
      () => this.page(direction, edge),
      (page) => {
        const span = this.span.value;
        this.span.value =
          direction === "asc"
            ? dropOldest({ ...span, entries: [...entries, ...page.entries], atEnd: page.last })
            : dropNewest({ ...span, entries: [...page.entries, ...entries], atStart: page.last });
      },
    );
  }

  /** Events are drawn in batches: a burst of thousands must not cost a layout each. */
  hear(event: ClientEvent): void {
    if (this.heard.push(event) === 1)
      setTimeout(() => this.flush(), this.inBurst ? BURST_MS : FRAME_MS);
  }

  forgetDrafts(): void {
    this.flush();
    this.drafts.clear();
  }

  private flush(): void {
    const events = this.heard.splice(0);
    this.inBurst = events.length > PAGE;
    batch(() => {
      for (const event of events) {
        this.drafts.hear(event);
        if (this.held) this.held.push(event);
        else this.store(event);
      }
    });
  }

  /** Fetches and applies, unless a later request has overtaken this one. */
  private async load<T>(fetch: () => Promise<T>, apply: (fetched: T) => void): Promise<void> {
    const request = ++this.request;
    this.flush();
    this.held ??= [];
    const finish = (first?: () => void) =>
      batch(() => {
        if (request !== this.request) return;
        this.flush();
        first?.();
        this.release();
      });
    try {
      const fetched = await fetch();
      finish(() => apply(fetched));
    } catch (error) {
      finish();
      throw error;
    }
  }

  /** Applies the held changes. An item that began before the window's last is not a new one. */
  private release(): void {
    const held = this.held ?? [];
    const last = this.span.value.entries.at(-1);
    const lastBegan = held.findIndex(
      ({ method, params }) => method === "item/started" && last && keyOf(params) === keyOf(last),
    );
    this.held = undefined;
    for (const [at, event] of held.entries()) this.store(event, at >= lastBegan);
  }

  private async read(place: Place): Promise<Span> {
    if (typeof place === "string") {
      const { entries, last } = await this.page(place === "start" ? "asc" : "desc");
      return {
        entries,
        atStart: place === "start" || last,
        atEnd: place === "end" || last,
        onPath: true,
      };
    }
    const found = await this.client.call("item/read", {
      threadId: this.threadId,
      itemId: place.itemId,
      turnId: place.turnId,
    });
    const [before, after] = await Promise.all([this.page("desc", found), this.page("asc", found)]);
    return {
      entries: [...before.entries, found, ...after.entries],
      atStart: before.last,
      atEnd: after.last,
      onPath: found.onPath,
      openedAt: keyOf(found),
    };
  }

  /** The page after or before `anchor`, oldest first. */
  private async page(sortDirection: SortDirection, anchor?: Entry) {
    const { data, nextCursor } = await this.client.call("thread/items/list", {
      threadId: this.threadId,
      sortDirection,
      limit: PAGE,
      cursor: anchor && { type: "item", itemId: anchor.item.id, turnId: anchor.turnId },
    });
    return { entries: sortDirection === "asc" ? data : data.reverse(), last: nextCursor == null };
  }

  private store({ method, params }: ClientEvent, mayBeNew = true): void {
    if (method === "item/annotated") {
      this.change(keyOfRef(params), { pinned: params.pinned, label: params.label });
    } else if (method === "item/completed" || (method === "item/started" && params.seq != null)) {
      if (!this.change(keyOf(params), params) && mayBeNew) this.append(params);
    }
  }

  /** Returns whether the item is in the window. */
  private change(key: string, fields: Partial<Entry>): boolean {
    const span = this.span.value;
    const at = span.entries.findLastIndex((entry) => keyOf(entry) === key);
    const entry = span.entries[at];
    if (entry)
      this.span.value = { ...span, entries: span.entries.with(at, { ...entry, ...fields }) };
    return entry !== undefined;
  }

  private append(entry: Entry): void {
    const span = this.span.value;
    if (!span.atEnd || !span.onPath) return;
    const grown = { ...span, entries: [...span.entries, entry] };
    this.span.value = this.following ? dropOldest(grown) : dropNewest(grown);
  }
}

function dropOldest(span: Span): Span {
  if (span.entries.length <= CAPACITY) return span;
  return { ...span, entries: span.entries.slice(-CAPACITY), atStart: false };
}

function dropNewest(span: Span): Span {
  if (span.entries.length <= CAPACITY) return span;
  return { ...span, entries: span.entries.slice(0, CAPACITY), atEnd: false };
}
