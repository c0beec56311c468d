import { signal } from "@preact/signals";
import type { Client, ServerParams, ServerResult } from "threadle";

/** The requests that a person can answer. Tool calls are left to the client that has the tools. */
const METHODS = [
  "item/commandExecution/requestApproval",
  "item/fileChange/requestApproval",
  "item/permissions/requestApproval",
  "item/tool/requestUserInput",
  "mcpServer/elicitation/request",
] as const;
type Method = (typeof METHODS)[number];

export type Question<M extends Method = Method> = {
  [K in M]: {
    key: number;
    method: K;
    params: ServerParams<K>;
    answer(result: ServerResult<K>): void;
  };
}[M];

/** What agents are waiting to hear from the user. */
export class Questions {
  readonly pending = signal<Question[]>([]);
  private lastKey = 0;

  constructor(client: Client) {
    for (const method of METHODS) {
      client.handle(method, (params, { signal }) => this.ask(method, params, signal));
    }
  }

  private async ask(method: Method, params: ServerParams<Method>, withdrawn: AbortSignal) {
    const key = ++this.lastKey;
    try {
      return await new Promise<ServerResult<Method>>((answer, reject) => {
        withdrawn.addEventListener("abort", reject);
        this.pending.value = [...this.pending.value, { key, method, params, answer } as Question];
      });
    } finally {
      this.pending.value = this.pending.value.filter((question) => question.key !== key);
    }
  }
}
