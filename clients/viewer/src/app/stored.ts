import { effect, type Signal, signal } from "@preact/signals";

/** A value that outlives the page, where the browser allows that. */
export function stored(name: string): Signal<string | null> {
  const key = `threadle.${name}`;
  const value = signal(withStorage((storage) => storage.getItem(key)) ?? null);
  effect(() => {
    const text = value.value;
    withStorage((storage) =>
      text === null ? storage.removeItem(key) : storage.setItem(key, text),
    );
  });
  return value;
}

function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    // Storage is blocked or full, so the value lasts as long as the page.
    return undefined;
  }
}
