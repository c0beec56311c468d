/** Small tools for promises, signals and iterators. */

/** `promise`, unless `signal` aborts first. */
export function abortable<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const stop = onAbort(signal, () => reject(signal.reason));
    promise.then(resolve, reject).finally(stop);
  });
}

/** Calls `listener` when `signal` aborts, or now if it has. Returns a function that cancels this. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/** Waits for `ms`, or until `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      stop();
      resolve();
    }, ms);
    const stop = onAbort(signal, () => {
      clearTimeout(timer);
      resolve();
    });
  });
}

/** A promise with its two ends. Its rejection counts as handled, since nobody may be waiting. */
export class Deferred<T> {
  resolve!: (value: T) => void;
  reject!: (error: unknown) => void;
  readonly promise = new Promise<T>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });

  constructor() {
    this.promise.catch(() => {});
  }
}

/** Turns pushed values into an async iterator for one reader, which gets them all, in order. */
export class Channel<T> {
  private queue: T[] = [];
  private ending?: { error?: unknown };
  private wake = () => {};

  /** @param release Called once, when the channel ends or its reader leaves. */
  constructor(private readonly release: () => void = () => {}) {}

  push(value: T): void {
    if (this.ending) return;
    this.queue.push(value);
    this.wake();
  }

  /** The reader gets what is queued, and then the end or `error`. */
  end(error?: unknown): void {
    if (this.ending) return;
    this.ending = { error };
    this.release();
    this.wake();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T, void, undefined> {
    try {
      while (this.queue.length > 0 || !this.ending) {
        if (this.queue.length > 0) yield* this.queue.splice(0);
        else
          await new Promise<void>((resolve) => {
            this.wake = resolve;
          });
      }
      if (this.ending.error !== undefined) throw this.ending.error;
    } finally {
      this.end();
    }
  }
}
