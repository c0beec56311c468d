/** The address: `#thread=ID&turn=ID&item=ID`. A fragment never reaches a server or its log. */
import { signal } from "@preact/signals";

export interface Route {
  /** `new` or `usage`, in place of a thread. */
  page?: string;
  thread?: string;
  turn?: string;
  item?: string;
  /** Words to mark in the item. */
  find?: string;
}

/** The item at the top of the window, and how far below the top it begins, in pixels. */
export interface ReadingPlace {
  turnId: string;
  itemId: string;
  offset: number;
}

/** The token that an address has brought. It is kept only once the server has accepted it. */
export const offeredToken = signal<{ token: string } | null>(null);
export const route = signal(readAddress({}));
addEventListener("hashchange", () => {
  clearTimeout(saving?.timer);
  saving = undefined;
  route.value = readAddress(route.value);
});

/** Reads the address, and takes a token out of it. One with only a token leads where one was going. */
function readAddress(before: Route): Route {
  const { token, ...fields } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (token === undefined) return fields;
  offeredToken.value = { token };
  const found = href(fields) === "#" ? { ...before } : fields;
  history.replaceState(null, "", href(found) === "#" ? location.pathname : href(found));
  return found;
}

export function href({ page, thread, turn, item, find }: Route): string {
  const fields = Object.entries({ page, thread, turn, item, find });
  return `#${new URLSearchParams(fields.flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;
}

/** Goes to a place. Going to where one is already shows that place again. */
export function go(to: Route): void {
  saving?.save();
  if (href(to) === location.hash) history.replaceState(null, "");
  else history.pushState(null, "", href(to));
  route.value = { ...to };
}

let saving: { save(): void; timer: ReturnType<typeof setTimeout> } | undefined;

/** Notes the reader's place in this entry of the history, for Back and for a reload. */
export function noteReadingPlace(place: ReadingPlace | null): void {
  clearTimeout(saving?.timer);
  const save = () => {
    clearTimeout(saving?.timer);
    saving = undefined;
    history.replaceState(place, "");
  };
  // Browsers limit how often the history may be changed.
  saving = { save, timer: setTimeout(save, 300) };
}
addEventListener("beforeunload", () => saving?.save());

export function readingPlace(): ReadingPlace | null {
  saving?.save();
  return history.state;
}
