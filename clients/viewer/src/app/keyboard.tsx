import { pause } from "../ui/useRequest";
import { closeOverlays, listOpen } from "./layout";

/** Presses the control that declares `key`: the focused item's, or else the page's. */
function press(key: string): void {
  const selector = `[aria-keyshortcuts="${key}"]`;
  const own = document.activeElement?.closest(".entry")?.querySelector<HTMLElement>(selector);
  (own ?? document.querySelector<HTMLElement>(`${selector}:not(.entry *)`))?.click();
}

function focus(selector: string): void {
  document.querySelector<HTMLElement>(selector)?.focus();
}

function focusItem(step: 1 | -1): void {
  const entries = [...document.querySelectorAll<HTMLElement>(".entry")];
  const at = entries.findIndex((entry) => entry.contains(document.activeElement));
  const visible = entries.filter((entry) => {
    const { top, bottom } = entry.getBoundingClientRect();
    return bottom > 60 && top < innerHeight - 100;
  });
  const next = at < 0 ? visible.at(step > 0 ? 0 : -1) : entries[at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

/** The list's link after or before the one that `isAt`. At the end, it fetches more. */
async function linkBeside(
  step: 1 | -1,
  isAt: (link: HTMLElement) => boolean,
): Promise<HTMLElement | undefined> {
  // Results may still be on their way.
  for (let tries = 0; tries < 60; tries++) {
    const body = document.querySelector(".sidebar-body");
    const links = [...(body?.querySelectorAll<HTMLElement>("li a") ?? [])];
    const next = links[links.findLastIndex(isAt) + step];
    const more = body?.querySelector<HTMLElement>(":scope > .show-more:last-child");
    const isBusy = body?.querySelector("[aria-busy=true]");
    if (!isBusy && (next || step < 0 || !more)) return next;
    if (!isBusy) more?.click();
    await pause(50);
  }
}

async function openBeside(step: 1 | -1): Promise<void> {
  const next = await linkBeside(step, (link) => link.hasAttribute("aria-current"));
  next?.click();
  next?.scrollIntoView({ block: "nearest" });
}

/** Down and Up move through the list from its search box, and Enter there opens the next result. */
function onListKey(event: KeyboardEvent): boolean {
  const { key, target } = event;
  if (!(target instanceof HTMLElement) || !target.matches(".search input, .sidebar-body li a"))
    return false;
  if (key === "Enter" && target.matches("input") && !event.isComposing) {
    void openBeside(1);
  } else if (key === "ArrowDown" || key === "ArrowUp") {
    const step = key === "ArrowDown" ? 1 : -1;
    void linkBeside(step, (link) => link === target).then((next) =>
      next || step > 0 ? next?.focus() : focus(".search input"),
    );
  } else {
    return false;
  }
  event.preventDefault();
  return true;
}

function search(): void {
  listOpen.value = true;
  // In a narrow window the field can take the focus only once the list is drawn.
  queueMicrotask(() => focus(".search input"));
}

const SHORTCUTS: [meaning: string, keys: Record<string, (key: string) => void>][] = [
  ["Search", { "/": search }],
  ["Next and previous thread or result", { "]": () => openBeside(1), "[": () => openBeside(-1) }],
  ["Next and previous item", { j: () => focusItem(1), k: () => focusItem(-1) }],
  ["First and latest item", { g: press, G: press }],
  ["Open or fold the item", { o: press }],
  ["Pin the item", { p: press }],
  ["Fork from the item", { F: press }],
  ["Write a message", { m: () => focus(".composer textarea") }],
  ["Tree and context", { t: press }],
  ["This list", { "?": press }],
];

/** Whether the last click was in the transcript. Whoever types then means to write a message. */
let clickedAnItem = false;

export function listenToKeys(signal: AbortSignal): void {
  addEventListener("keydown", onKeyDown, { signal });
  const onPointerDown = ({ target }: PointerEvent) => {
    clickedAnItem = target instanceof Element && target.closest(".scroller") !== null;
  };
  addEventListener("pointerdown", onPointerDown, { signal });
}

function onKeyDown(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  const typing = target instanceof HTMLElement && target.matches("input, textarea, select");
  if (key === "Escape") {
    if (typing) target.blur();
    clickedAnItem = false;
    closeOverlays();
  }
  if (onListKey(event)) return;
  if (
    clickedAnItem &&
    !typing &&
    /^[\p{L}\p{N}]$/u.test(key) &&
    document.querySelector(".composer")
  ) {
    focus(".composer textarea");
    return;
  }
  const action = SHORTCUTS.find(([, keys]) => key in keys)?.[1][key];
  if (action && !typing) {
    event.preventDefault();
    action(key);
  }
}

export function Shortcuts() {
  return (
    <dl class="shortcuts">
      {SHORTCUTS.map(([meaning, keys]) => (
        <div key={meaning}>
          <dt>{meaning}</dt>
          <dd>
            {Object.keys(keys).map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
