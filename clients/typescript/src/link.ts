/** The line to the server: one connection at a time, and a new one when it drops. */
import { Deferred, pause } from "./async.js";
import { Connection, type Incoming } from "./connection.js";
import { ConnectionError, messageOf } from "./errors.js";
import type { Dial } from "./transport/transport.js";
import type { ConnectionState } from "./wire.js";

export interface ReconnectOptions {
  /** How many failures in a row end the client. Default: 12, which takes about half a minute. */
  maxAttempts?: number;
  /** The longest wait between two attempts. The first is 50 ms, and each doubles. Default: 5000. */
  maxDelayMs?: number;
}

export interface LinkOwner extends Omit<Incoming, "closed"> {
  /** Makes a new connection ready for use. */
  prepare(connection: Connection): Promise<void>;
  /** A connection ended, whether or not it had become ready. */
  disconnected(): void;
  stateChanged(state: ConnectionState): void;
}

export class Link {
  state: ConnectionState = "reconnecting";
  /** The connection in use. */
  current?: Connection;
  private latest?: Connection;
  private next = new Deferred<Connection>();
  private readonly ended = new AbortController();

  constructor(
    private readonly dial: Dial,
    private readonly owner: LinkOwner,
    private readonly policy: ReconnectOptions,
  ) {}

  /** Aborts, with the reason, when the link ends for good. */
  get signal(): AbortSignal {
    return this.ended.signal;
  }

  /** The connection, once there is one. */
  ready(): Promise<Connection> {
    return this.signal.aborted ? Promise.reject(this.signal.reason) : this.next.promise;
  }

  async connect(): Promise<void> {
    const connection = await Connection.open(this.dial, {
      ...this.owner,
      closed: (which, error) => this.onClosed(which, error),
    });
    this.latest = connection;
    try {
      this.signal.throwIfAborted();
      await this.owner.prepare(connection);
      if (connection.error) throw connection.error;
    } catch (error) {
      await connection.close(messageOf(error));
      throw error;
    }
    this.current = connection;
    this.next.resolve(connection);
    this.setState("open");
  }

  async close(reason: ConnectionError): Promise<void> {
    if (!this.signal.aborted) {
      this.ended.abort(reason);
      this.next.reject(reason);
      this.setState("closed");
    }
    await this.latest?.close(reason.message);
  }

  private onClosed(connection: Connection, error: ConnectionError): void {
    if (connection === this.latest) this.owner.disconnected();
    if (connection !== this.current) return;
    this.current = undefined;
    this.next = new Deferred();
    if (!this.signal.aborted) void this.reconnect(error);
  }

  private async reconnect(lost: ConnectionError): Promise<void> {
    const { maxAttempts = 12, maxDelayMs = 5000 } = this.policy;
    let failure = lost;
    if (maxAttempts > 0) this.setState("reconnecting");
    for (let attempt = 0; attempt < maxAttempts; attempt++) {
      await pause(Math.min(50 * 2 ** attempt, maxDelayMs), this.signal);
      if (this.signal.aborted) return;
      try {
        return await this.connect();
      } catch (cause) {
        failure = new ConnectionError(`${lost.message}, and then ${messageOf(cause)}`, { cause });
      }
    }
    await this.close(failure);
  }

  private setState(state: ConnectionState): void {
    this.state = state;
    this.owner.stateChanged(state);
  }
}
