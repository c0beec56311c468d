import { signal } from "@preact/signals";
import { messageOf } from "../text/format";

const current = signal<{ text: string; failed: boolean } | null>(null);
let timer: ReturnType<typeof setTimeout> | undefined;

export function toast(text: string, failed = false): void {
  current.value = { text, failed };
  clearTimeout(timer);
  timer = setTimeout(() => (current.value = null), failed ? 8000 : 2500);
}

/** Runs something that the user asked for, and tells them if it fails. */
export async function attempt(action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    toast(messageOf(error), true);
  }
}

export function copy(text: string, confirmation: string): Promise<void> {
  return attempt(async () => {
    if (!navigator.clipboard)
      throw new Error("The browser allows copying only on localhost or https");
    await navigator.clipboard.writeText(text);
    toast(confirmation);
  });
}

export function Toast() {
  const shown = current.value;
  return (
    <div class="toasts" role="status">
      {shown && <p class={shown.failed ? "toast failed" : "toast"}>{shown.text}</p>}
    </div>
  );
}
