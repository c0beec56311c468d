import { useEffect, useState } from "preact/hooks";
import { ConnectionError } from "threadle";
import { explain } from "../text/errors";

export interface Request<T> {
  /** The latest answer. It stays while the next one loads, so that nothing flickers. */
  value?: T;
  error?: string;
  loading: boolean;
}

/** Reads something, and again whenever the connection drops before the answer. */
export async function patiently<T>(
  read: (signal: AbortSignal) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  for (;;) {
    try {
      return await read(signal);
    } catch (error) {
      if (signal.aborted || !(error instanceof ConnectionError)) throw error;
      await pause(200);
    }
  }
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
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
      patiently(load, controller.signal).then(
        (value) => settle({ value, loading: false }),
        (error) => settle({ error: explain(error), loading: false }),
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
