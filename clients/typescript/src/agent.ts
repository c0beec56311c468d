/** A live turn, as the agent that answers it sees it. */
import type { Client } from "./client.js";
import { messageOf } from "./errors.js";
import type { Settings, ThreadItem, UserInput } from "./generated/index.js";
import {
  type Method,
  type Params,
  type Result,
  randomId,
  type ServerMethod,
  type ServerParams,
  textOf,
} from "./wire.js";

/** Answers one turn. */
export type AgentHandler = (turn: AgentTurn) => unknown;

/** A request that an agent can put to the thread's other subscribers. */
export type Question = Exclude<Method & ServerMethod, `turn/${string}`>;

/** Params without the ids that an `AgentTurn` fills in. */
type InTurn<M extends Method> = Omit<Params<M>, "threadId" | "turnId">;

/** A turn that this client's agent has been asked to answer. */
export class AgentTurn {
  readonly threadId: string;
  readonly id: string;
  /** The user's message, which is already stored. */
  readonly input: UserInput[];
  /** The thread's settings, such as its approval policy and sandbox. */
  readonly settings: Settings;
  /** A JSON Schema that the final answer must fit, if the user gave one. */
  readonly outputSchema: unknown;
  /** Set this to hear of each message that the user adds to the turn. It is already stored. */
  onSteer?: (input: UserInput[]) => void;

  /** @param signal Aborts when the turn is interrupted, or the connection drops. */
  constructor(
    private readonly client: Client,
    params: ServerParams<"turn/run">,
    readonly signal: AbortSignal,
  ) {
    this.threadId = params.threadId;
    this.id = params.turnId;
    this.input = params.input;
    this.settings = params.settings;
    this.outputSchema = params.outputSchema;
  }

  /** The text of the user's message. */
  get text(): string {
    return textOf(this.input);
  }

  /** Stores items, or with a `format` a provider's messages. */
  append(
    items: Params<"item/append">["items"],
    options: Omit<InTurn<"item/append">, "items"> = {},
  ): Promise<Result<"item/append">> {
    const params = { ...options, ...this.ids, items };
    return this.client.call("item/append", params, { signal: this.signal });
  }

  /** Stores an agent message. Given pieces of text, it streams each to the subscribers first. */
  async say(text: string | Iterable<string> | AsyncIterable<string>): Promise<void> {
    const item = { type: "agentMessage", id: randomId(), text: "" } satisfies ThreadItem;
    if (typeof text === "string") {
      item.text = text;
    } else {
      this.client.notify("item/started", { ...this.ids, item, startedAtMs: Date.now() });
      for await (const delta of text) {
        this.signal.throwIfAborted();
        this.client.notify("item/agentMessage/delta", { ...this.ids, itemId: item.id, delta });
        item.text += delta;
      }
    }
    await this.append([item]);
  }

  /** Asks for an approval, an answer or a tool call, and waits for the first subscriber to reply. */
  ask<M extends Question>(method: M, params: InTurn<M>): Promise<Result<M>> {
    const question = { ...params, ...this.ids } as Params<Question>;
    const answer = this.client.call<Question>(method, question, { signal: this.signal });
    return answer as Promise<Result<M>>;
  }

  private get ids() {
    return { threadId: this.threadId, turnId: this.id };
  }
}

export async function attachAgent(
  client: Client,
  offer: Params<"agent/attach">,
  run: AgentHandler,
): Promise<void> {
  // A thread has one open turn at most, while forks can share a turn's id.
  const running = new Map<string, { turn: AgentTurn; controller: AbortController }>();
  const stops = [
    client.handle("turn/run", (params) => {
      const controller = new AbortController();
      const turn = new AgentTurn(client, params, controller.signal);
      running.set(turn.threadId, { turn, controller });
      // The server wants its acknowledgement at once, whatever `run` does before its first await.
      setTimeout(async () => {
        await answer(client, turn, run);
        if (running.get(turn.threadId)?.turn === turn) running.delete(turn.threadId);
      });
      return {};
    }),
    client.handle("turn/steer", ({ threadId, input }) => {
      // Queued like `run`, which may not yet have set `onSteer`.
      setTimeout(() => running.get(threadId)?.turn.onSteer?.(input));
      return {};
    }),
    client.handle("turn/interrupt", ({ threadId, turnId }) => {
      const open = running.get(threadId);
      if (open?.turn.id === turnId) open.controller.abort();
      return {};
    }),
    client.on("client/state", ({ state }) => {
      if (state !== "open") for (const { controller } of running.values()) controller.abort();
    }),
  ];
  try {
    await client.call("agent/attach", offer);
  } catch (error) {
    for (const stop of stops) stop();
    throw error;
  }
}

async function answer(client: Client, turn: AgentTurn, run: AgentHandler): Promise<void> {
  const close: Params<"turn/close"> = { threadId: turn.threadId, turnId: turn.id };
  try {
    await run(turn);
  } catch (error) {
    close.status = "failed";
    close.error = { message: messageOf(error) };
  }
  // This fails only if the turn has ended: it was interrupted, or `run` closed it itself.
  await client.call("turn/close", close, { signal: turn.signal }).catch(() => {});
}
