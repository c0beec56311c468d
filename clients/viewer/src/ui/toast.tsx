import { signal } from "@preact/signals";

interface Options {
  failed?: boolean;
  undo?: () => unknown;
}

const current = signal<({ text: string } & Options) | null>(null);
let timer: ReturnType<typeof setTimeout> | undefined;

export function toast(text: string, options: Options = {}): void {
  current.value = { text, ...options };
  clearTimeout(timer);
  timer = setTimeout(() => (current.value = null), options.failed || options.undo ? 10_000 : 2500);
}

export function Toast() {
  const shown = current.value;
  const undo = () => {
    current.value = null;
    shown?.undo?.();
  };
  return (
    <div class="toasts" role="status">
      {shown && (
        <p class={shown.failed ? "toast failed" : "toast"}>
          {shown.text}
          {shown.undo && (
            <button type="button" onClick={undo}>
              Undo
            </button>
          )}
        </p>
      )}
    </div>
  );
}
