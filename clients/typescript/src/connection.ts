/** JSON-RPC over one transport. It knows nothing of threads, and does not reconnect. */
import { ConnectionError, ThreadleError } from "./errors.js";
import type { RpcError } from "./generated/index.js";
import type { Dial, Transport } from "./transport/transport.js";
import type { Method, Params, Result } from "./wire.js";

export type RequestId = number | string;

/** What a connection hears from the server, in the order sent. */
export interface Incoming {
  /** A call succeeded. This comes before any later message, which its promise does not. */
  result(method: Method, params: unknown, result: unknown): void;
  notification(method: string, params: unknown): void;
  request(connection: Connection, id: RequestId, method: string, params: unknown): void;
  closed(connection: Connection, error: ConnectionError): void;
}

interface Message {
  id?: RequestId | null;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: RpcError;
}

interface Call {
  method: Method;
  params: unknown;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export class Connection {
  private transport?: Transport;
  private readonly calls = new Map<RequestId, Call>();
  private lastId = 0;
  /** Why the connection ended, once it has. */
  error?: ConnectionError;

  private constructor(private readonly incoming: Incoming) {}

  static async open(dial: Dial, incoming: Incoming): Promise<Connection> {
    const connection = new Connection(incoming);
    connection.transport = await dial({
      message: (text) => connection.receive(text),
      closed: (reason) => connection.end(reason),
    });
    return connection;
  }

  call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    return new Promise((resolve, reject) => {
      if (this.error) throw this.error;
      const id = ++this.lastId;
      this.send({ id, method, params });
      this.calls.set(id, { method, params, resolve, reject });
    });
  }

  /** Sends a notification or an answer. After the end it is dropped, as one in flight would be. */
  send(message: Message): void {
    if (!this.error) this.transport?.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  async close(reason: string): Promise<void> {
    this.end(reason);
    await this.transport?.close();
  }

  private receive(text: string): void {
    if (this.error) return;
    const message = parse(text);
    if (!message) {
      void this.close(`the server sent something that is not JSON-RPC: ${text.slice(0, 200)}`);
    } else if (message.method === undefined) {
      this.settle(message);
    } else if (message.id == null) {
      this.incoming.notification(message.method, message.params ?? {});
    } else {
      this.incoming.request(this, message.id, message.method, message.params);
    }
  }

  private settle({ id, result, error }: Message): void {
    if (id == null) {
      // The server could not read some request, such as one over its size limit, and cannot say
      // which. Ending every call is better than leaving that one to wait for ever.
      if (error) this.rejectAll(new ThreadleError(error));
      return;
    }
    const call = this.calls.get(id);
    if (!call) return;
    this.calls.delete(id);
    if (error) {
      call.reject(new ThreadleError(error));
    } else {
      this.incoming.result(call.method, call.params, result);
      call.resolve(result);
    }
  }

  private end(reason: string): void {
    if (this.error) return;
    this.error = new ConnectionError(reason);
    this.rejectAll(this.error);
    this.incoming.closed(this, this.error);
  }

  private rejectAll(error: Error): void {
    for (const call of this.calls.values()) call.reject(error);
    this.calls.clear();
  }
}

function parse(text: string): Message | null {
  try {
    const message: unknown = JSON.parse(text);
    return typeof message === "object" ? message : null;
  } catch {
    return null;
  }
}
