import { spawn } from "node:child_process";
import { ConnectionError } from "../errors.js";
import type { Dial } from "./transport.js";

/** How to start the server. */
export interface StdioOptions {
  /** The executable. Default: `threadle`, from `PATH`. */
  command?: string;
  /** Its arguments. Default: `["app-server"]`. */
  args?: string[];
  /** The default folder of new threads. Default: this process's. */
  cwd?: string;
  /** Variables to set on top of this process's own, such as `THREADLE_HOME`. */
  env?: Record<string, string | undefined>;
}

/** How much of the end of stderr is kept, to say why the server exited. */
const STDERR_CHARS = 2000;

export function stdio({ command = "threadle", args, cwd, env }: StdioOptions): Dial {
  return (events) =>
    new Promise((resolve, reject) => {
      const child = spawn(command, args ?? ["app-server"], {
        cwd,
        env: { ...process.env, ...env },
      });
      const exited = new Promise<void>((done) => child.once("close", () => done()));
      let stderr = "";

      child.stdout.setEncoding("utf8").on("data", splitLines(events.message));
      child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
        stderr = (stderr + chunk).slice(-STDERR_CHARS);
      });
      // A broken pipe means that the server exited, which `close` reports with its cause.
      child.stdin.on("error", () => {});
      child.on("error", (cause) => {
        const hint = "install threadle, or name the executable with `command`";
        reject(
          new ConnectionError(`cannot start ${command}: ${cause.message}; ${hint}`, { cause }),
        );
      });
      child.once("close", (code, signal) => {
        const how = signal ?? `status ${code}`;
        events.closed([`${command} exited with ${how}`, stderr.trim()].filter(Boolean).join(": "));
      });
      child.once("spawn", () =>
        resolve({
          send: (text) => void child.stdin.write(`${text}\n`),
          close() {
            child.stdin.end();
            return exited;
          },
        }),
      );
    });
}

/** Splits on `\n` alone: `readline` also splits on U+2028, which JSON leaves unescaped. */
function splitLines(onLine: (line: string) => void): (chunk: string) => void {
  let partial = "";
  return (chunk) => {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  };
}
