import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../text/format";

export interface Request<T> {
  /** The latest answer. It stays while the next one loads, so that nothing flickers. */
  value?: T;
  error?: string;
  loading: boolean;
}

/** Calls `load` whenever `inputs` change, after `delayMs` of quiet, and drops a stale answer. */
export function useRequest<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
  delayMs = 0,
): Request<T> {
  const [state, setState] = useState<Request<T>>({ loading: true });
  useEffect(() => {
    const controller = new AbortController();
    const settle = (next: Request<T>) => controller.signal.aborted || setState(next);
    setState(({ value }) => ({ value, loading: true }));
    const timer = setTimeout(() => {
      load(controller.signal).then(
        (value) => settle({ value, loading: false }),
        (error) => settle({ error: messageOf(error), loading: false }),
      );
    }, delayMs);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, inputs);
  return state;
}

/** What to show in place of a request's value. */
export function Pending({ error }: { error?: string }) {
  if (error === undefined) return <p class="hint loading">Loading…</p>;
  return (
    <p class="problem" role="alert">
      {error}
    </p>
  );
}
