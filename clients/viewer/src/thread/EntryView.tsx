import { Ellipsis, GitFork, Link, LocateFixed, Pencil, Pin, Tag } from "lucide";
import { Component, type ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { href } from "../app/route";
import { kindOf } from "../items/describe";
import { Item, RawItem } from "../items/Item";
import { Revealed } from "../text/reveal";
import { copy } from "../ui/actions";
import { firstClick } from "../ui/Button";
import { Icon, IconButton } from "../ui/Icon";
import { checkOut, fork, pin } from "./changes";
import { EditDialog } from "./EditDialog";
import { type OpenThread, routeTo } from "./openThread";
import { type Entry, keyOf } from "./transcript";

interface Props {
  open: OpenThread;
  entry: Entry;
  streaming: boolean;
  /** Whether the transcript was opened at this item. */
  opened: boolean;
  /** Set if the address names this item. */
  target: { sought?: RegExp } | null;
}

/** Draws again only when its own item changes, and not for each delta of another. */
export function EntryView(props: Props) {
  return useMemo(
    () => <Article {...props} />,
    [props.entry, props.streaming, props.opened, props.target],
  );
}

const LOSSES = { folded: "Not in context", masked: "Shortened in context" };

function Article({ open, entry, streaming, opened, target }: Props) {
  const { item, turnId, pinned, label } = entry;
  const [acting, setActing] = useState(false);
  const loss = open.compactions.losses.value.get(keyOf(entry));
  return (
    <article
      class={target ? "entry target" : "entry"}
      data-type={item.type}
      data-turn={turnId}
      data-item={item.id}
      data-opened={opened}
      data-loss={loss}
      aria-label={kindOf(item.type)}
      tabIndex={-1}
    >
      {!streaming && (
        <>
          <IconButton
            icon={Ellipsis}
            label="Actions"
            class="more"
            pressed={acting}
            onClick={() => setActing(!acting)}
          />
          <Actions
            open={open}
            entry={entry}
            shown={acting}
            note={loss && LOSSES[loss]}
            onDone={() => setActing(false)}
          />
        </>
      )}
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
    </article>
  );
}

interface ActionsProps extends Pick<Props, "open" | "entry"> {
  shown: boolean;
  note?: string;
  onDone: () => void;
}

/** They open above the item, and so cover nothing. Hidden, they still take their keys. */
function Actions({ open, entry, shown, note, onDone }: ActionsProps) {
  const { item, turnId, pinned } = entry;
  const [editing, setEditing] = useState(false);
  const ref = { threadId: open.threadId, turnId, itemId: item.id };
  const ms = entry.completedAtMs ?? entry.startedAtMs;
  const action = (icon: typeof Pin, label: string, run: () => unknown, shortcut?: string) => (
    <button
      type="button"
      class="button"
      aria-keyshortcuts={shortcut}
      onClick={firstClick(() => {
        onDone();
        run();
      })}
    >
      {shown && <Icon of={icon} />} {label}
    </button>
  );
  return (
    <>
      <div class="actions row" hidden={!shown}>
        {open.isWritable && (
          <>
            {item.type === "userMessage" &&
              action(Pencil, "Edit and resend", () => setEditing(true))}
            {action(Pin, pinned ? "Unpin" : "Pin", () => pin(open, ref, !pinned), "p")}
            {action(GitFork, "Fork from here", () => fork(open, ref), "F")}
            {action(LocateFixed, "Check out here", () => checkOut(open, ref))}
          </>
        )}
        {action(Link, "Copy link", () =>
          copy(new URL(href(routeTo(ref)), location.href).href, "Link copied"),
        )}
        {shown && note && <span class="chip">{note}</span>}
        {shown && ms ? <time class="hint">{stamp.format(ms)}</time> : null}
      </div>
      {editing && <EditDialog open={open} entry={entry} onClose={() => setEditing(false)} />}
    </>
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
