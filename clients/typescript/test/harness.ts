/** The real binary, on a scratch home. */
import { type ChildProcess, execFile, spawn as spawnProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, connect as connectTcp, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Client, type ClientOptions, connect, type ItemInput, spawn } from "../src/node.js";

export const BINARY =
  process.env.THREADLE_BIN ?? join(import.meta.dirname, "../../../target/debug/threadle");

/** What `node:test` gives a test, as far as clean-up needs it. */
export interface Scope {
  after(cleanUp: () => unknown): void;
}

export class Home {
  readonly path = mkdtempSync(join(tmpdir(), "threadle-"));
  /** Leaves out any store or model that the developer's own environment names. */
  readonly env = {
    ...Object.fromEntries(
      Object.keys(process.env)
        .filter((name) => name.startsWith("THREADLE_"))
        .map((name) => [name, undefined]),
    ),
    HOME: this.path,
    THREADLE_HOME: join(this.path, "store"),
  };
  private readonly clients: Client[] = [];
  private readonly servers: ChildProcess[] = [];

  constructor(scope: Scope) {
    scope.after(async () => {
      await Promise.all(this.clients.map((client) => client.close()));
      await Promise.all(this.servers.map(stop));
      await this.run("daemon", "stop");
      rmSync(this.path, { recursive: true, force: true });
    });
  }

  async run(...args: string[]): Promise<string> {
    return (await promisify(execFile)(BINARY, args, { env: this.env, cwd: this.path })).stdout;
  }

  async spawn(options: ClientOptions = {}): Promise<Client> {
    return this.own(await spawn({ command: BINARY, env: this.env, cwd: this.path, ...options }));
  }

  async connect(options: Parameters<typeof connect>[0]): Promise<Client> {
    return this.own(await connect(options));
  }

  /** Starts a command that keeps running, and waits for it to print `address`. */
  async serve(address: RegExp, ...args: string[]) {
    const server = spawnProcess(BINARY, args, { env: this.env, cwd: this.path });
    this.servers.push(server);
    const url = await new Promise<string>((resolve, reject) => {
      let printed = "";
      for (const stream of [server.stdout, server.stderr]) {
        stream.on("data", (chunk) => {
          printed += chunk;
          const found = address.exec(printed);
          if (found) resolve(found[0]);
        });
      }
      server.on("error", reject).on("close", () => reject(new Error(`it exited: ${printed}`)));
    });
    return { url, stop: () => stop(server) };
  }

  async listen(...flags: string[]): Promise<string> {
    return (
      await this.serve(
        /ws:\/\/[\d.]+:\d+(?=\D)/,
        "app-server",
        "--listen",
        "ws://127.0.0.1:0",
        ...flags,
      )
    ).url;
  }

  private own(client: Client): Client {
    this.clients.push(client);
    return client;
  }
}

async function stop(server: ChildProcess): Promise<void> {
  if (server.exitCode === null && server.signalCode === null && server.kill())
    await once(server, "exit");
}

/** A TCP relay in front of a listener, which a test can cut. */
export class Cable {
  url = "";
  private plugged = true;
  private deaf = false;
  private readonly sockets = new Set<Socket>();

  static async to(scope: Scope, url: string): Promise<Cable> {
    const cable = new Cable();
    const relay = createServer((near) => cable.join(near, Number(new URL(url).port)));
    await once(relay.listen(0, "127.0.0.1"), "listening");
    cable.url = `ws://127.0.0.1:${(relay.address() as AddressInfo).port}`;
    scope.after(() => {
      cable.cut();
      relay.close();
    });
    return cable;
  }

  /** Loses what the server sends from now on, as a connection that is about to fail does. */
  deafen(): void {
    this.deaf = true;
  }

  cut(): void {
    this.plugged = false;
    for (const socket of this.sockets) socket.destroy();
    this.sockets.clear();
  }

  mend(): void {
    this.plugged = true;
    this.deaf = false;
  }

  private join(near: Socket, port: number): void {
    if (!this.plugged) {
      near.destroy();
      return;
    }
    const far = connectTcp(port, "127.0.0.1");
    near.pipe(far);
    far.on("data", (chunk) => this.deaf || near.write(chunk)).on("end", () => near.end());
    for (const socket of [near, far]) {
      this.sockets.add(socket);
      socket.setNoDelay().on("error", () => near.destroy());
    }
  }
}

export const user = (text: string): ItemInput => ({
  type: "userMessage",
  content: [{ type: "text", text }],
});
export const agent = (text: string): ItemInput => ({ type: "agentMessage", text });

/** Starts a thread, and records each list of items as a turn. */
export async function record(client: Client, ...turns: object[][]): Promise<string> {
  const threadId = (await client.call("thread/start")).thread.id;
  for (const items of turns) await client.call("turn/record", { threadId, items });
  return threadId;
}

/** Resolves when the client is next in `state`. */
export function reaches(client: Client, state: Client["state"]): Promise<void> {
  return new Promise((resolve) =>
    client.on("client/state", (now) => now.state === state && resolve()),
  );
}
