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

function openThread(step: 1 | -1): void {
  const links = [...document.querySelectorAll<HTMLElement>(".sidebar li a")];
  const next = links[links.findIndex((link) => link.hasAttribute("aria-current")) + step];
  next?.click();
  next?.scrollIntoView({ block: "nearest" });
}

function search(): void {
  listOpen.value = true;
  // In a narrow window the field can take the focus only once the list is drawn.
  queueMicrotask(() => focus(".search input"));
}

const SHORTCUTS: [meaning: string, keys: Record<string, (key: string) => void>][] = [
  ["Search", { "/": search }],
  ["Next and previous thread", { "]": () => openThread(1), "[": () => openThread(-1) }],
  ["Next and previous item", { j: () => focusItem(1), k: () => focusItem(-1) }],
  ["First and latest item", { g: press, G: press }],
  ["Open or fold the item", { o: press }],
  ["Pin the item", { p: press }],
  ["Fork from the item", { f: press }],
  ["Write a message", { m: () => focus(".composer textarea") }],
  ["Tree and context", { t: press }],
  ["This list", { "?": press }],
];

export function onKeyDown(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  const typing = target instanceof HTMLElement && target.matches("input, textarea, select");
  if (key === "Escape") {
    if (typing) target.blur();
    closeOverlays();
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
