import type { ErrorKind, RpcError } from "./generated/index.js";

/** The server refused a request, or failed at it. */
export class ThreadleError extends Error {
  override readonly name = "ThreadleError";
  /** The cause, for programs, such as `notFound`, `conflict` or `noAgent`. */
  readonly kind: ErrorKind;
  /** The JSON-RPC error code. */
  readonly code: number;
  /** All of the error's `data`. Some kinds say more here. */
  readonly data: RpcError["data"];

  constructor({ code, message, data }: RpcError) {
    super(message);
    this.kind = data?.kind ?? "internal";
    this.code = code;
    this.data = data;
  }
}

/**
 * The server could not be reached, or went away. A write that was under way may have been stored:
 * send it again with the same ids, which is safe.
 */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
