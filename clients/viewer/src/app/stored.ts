import { effect, type Signal, signal } from "@preact/signals";

/** A value that outlives the page where the browser allows that, and that other tabs share. */
export function stored(name: string): Signal<string | null> {
  const value = signal(recall("localStorage", name));
  effect(() => remember("localStorage", name, value.value));
  addEventListener("storage", ({ key, newValue }) => {
    if (key === keyOf(name)) value.value = newValue;
  });
  return value;
}

type Place = "localStorage" | "sessionStorage";

const keyOf = (name: string) => `threadle.${name}`;

/** Where storage is blocked or full, a value lasts as long as the page. */
const unstored = new Map<string, string | null>();

export function recall(place: Place, name: string): string | null {
  try {
    return unstored.get(name) ?? window[place].getItem(keyOf(name));
  } catch {
    return null;
  }
}

export function remember(place: Place, name: string, text: string | null): void {
  try {
    unstored.delete(name);
    if (text === null) window[place].removeItem(keyOf(name));
    else window[place].setItem(keyOf(name), text);
  } catch {
    unstored.set(name, text);
  }
}
