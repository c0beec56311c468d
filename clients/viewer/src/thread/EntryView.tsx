import { GitFork, Link, LocateFixed, Pin, Tag } from "lucide";
import { Component, type ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { href } from "../app/route";
import { kindOf } from "../items/describe";
import { Item, RawItem } from "../items/Item";
import { Revealed } from "../ui/Fold";
import { Icon, IconButton } from "../ui/Icon";
import { copy } from "../ui/toast";
import { type OpenThread, routeTo } from "./openThread";
import type { Entry } from "./transcript";

interface Props {
  open: OpenThread;
  entry: Entry;
  streaming: boolean;
  /** Whether the address names this item. */
  target: boolean;
}

/** Draws again only when its own item changes, and not for each delta of another. */
export function EntryView(props: Props) {
  return useMemo(() => <Article {...props} />, [props.entry, props.streaming, props.target]);
}

function Article({ open, entry, streaming, target }: Props) {
  const { item, turnId, pinned, label } = entry;
  const ref = { threadId: open.threadId, turnId, itemId: item.id };
  const left = open.compactions.hasLeft(item.id) && item.type !== "contextCompaction";
  const link = () => copy(new URL(href(routeTo(ref)), location.href).href, "Link copied");
  const ms = entry.completedAtMs ?? entry.startedAtMs;
  return (
    <article
      class={target ? "entry target" : "entry"}
      data-type={item.type}
      data-left={left}
      aria-label={kindOf(item.type)}
      tabIndex={-1}
    >
      <Fallback instead={() => <RawItem item={item} />}>
        <Revealed.Provider value={target}>
          <Item item={item} open={open} streaming={streaming} />
        </Revealed.Provider>
      </Fallback>
      {(pinned || label) && (
        <div class="row marks">
          {pinned && (
            <span class="chip accent">
              <Icon of={Pin} /> Pinned
            </span>
          )}
          {label && (
            <span class="chip">
              <Icon of={Tag} /> {label}
            </span>
          )}
        </div>
      )}
      {!streaming && (
        <div class="actions">
          {left && <span class="chip">Not in context</span>}
          {ms ? <time class="hint">{stamp.format(ms)}</time> : null}
          <IconButton
            icon={Pin}
            label={pinned ? "Unpin" : "Pin"}
            shortcut="p"
            onClick={() => open.pin(ref, !pinned)}
          />
          <IconButton
            icon={GitFork}
            label="Fork from here"
            shortcut="f"
            onClick={() => open.fork(ref)}
          />
          <IconButton
            icon={LocateFixed}
            label="Check out here"
            onClick={() => open.checkOut(ref)}
          />
          <IconButton icon={Link} label="Copy link" onClick={link} />
        </div>
      )}
    </article>
  );
}

const stamp = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Items hold free-form JSON. One that cannot be drawn must not take the transcript with it. */
class Fallback extends Component<
  { instead: () => ComponentChildren; children: ComponentChildren },
  { failed: boolean }
> {
  static override getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    return this.state.failed ? this.props.instead() : this.props.children;
  }
}
