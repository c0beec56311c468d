/** Commands, edits and tool calls: one line each until opened. */
import { Circle, CircleCheck, FilePen, Plug, Terminal, Wrench } from "lucide";
import type { FileUpdateChange, ItemStatus } from "threadle";
import { Code, Data } from "../text/Code";
import { Diff, diffStat, signed } from "../text/Diff";
import { baseName, duration, oneLine } from "../text/format";
import { languageOf } from "../text/highlight";
import { Picture } from "../text/media";
import { Fold } from "../ui/Fold";
import { Icon } from "../ui/Icon";
import { fieldsOf, gistOfArguments, type Step, stepsOf } from "./describe";
import type { ItemOf } from "./Item";

interface Ending {
  status: ItemStatus;
  exitCode?: number | null;
  durationMs?: number | null;
}

function Outcome({ status, exitCode, durationMs }: Ending) {
  if (status === "inProgress") return <span class="chip">No result yet</span>;
  if (exitCode) return <span class="chip bad">Exit {exitCode}</span>;
  if (status !== "completed") return <span class="chip bad capital">{status}</span>;
  return durationMs ? <span class="hint">{duration(durationMs)}</span> : null;
}

export function Command({
  item,
  streaming,
}: {
  item: ItemOf<"commandExecution">;
  streaming: boolean;
}) {
  const output = item.aggregatedOutput;
  return (
    <Fold
      icon={Terminal}
      title="Command"
      detail={<code>{oneLine(item.command)}</code>}
      aside={<Outcome {...item} />}
      open={streaming && Boolean(output)}
    >
      {() => (
        <>
          <Code text={item.command} language="bash" />
          {output && <Code text={output} live={streaming} />}
        </>
      )}
    </Fold>
  );
}

/** An edit of up to this many lines is shown without being asked for. */
const SMALL_EDIT = 24;

/** The diff of an added or deleted file may be just its content. */
function diffOf({ kind, diff }: FileUpdateChange): string {
  const wholeFile =
    /^(?:(?:diff |index |new file |deleted file |--- |\+\+\+ ).*\n)*@@ (?:-0,0 \S+|\S+ \+0,0) @@/;
  if (kind.type === "update" || wholeFile.test(diff)) return diff;
  return signed(kind.type === "add" ? "+" : "-", diff);
}

export function Edits({ item }: { item: ItemOf<"fileChange"> }) {
  const diffs = item.changes.map(diffOf).join("\n");
  const { added, removed } = diffStat(diffs);
  // What the tool said of it, which for a failed edit is the reason.
  const answer = fieldsOf(item).contentItems;
  const aside = (
    <>
      {added > 0 && <span class="stat good">+{added}</span>}
      {removed > 0 && <span class="stat bad">−{removed}</span>}
      <Outcome status={item.status} />
    </>
  );
  return (
    <Fold
      icon={FilePen}
      title="Edit"
      detail={<code>{item.changes.map((change) => baseName(change.path)).join(", ")}</code>}
      aside={aside}
      open={
        item.status === "completed" && added + removed > 0 && diffs.split("\n").length <= SMALL_EDIT
      }
    >
      {() => (
        <>
          {item.status !== "completed" && answer != null && <Output value={answer} />}
          <Changes changes={item.changes} />
        </>
      )}
    </Fold>
  );
}

export function Changes({ changes }: { changes: FileUpdateChange[] }) {
  return changes.map((change) => {
    const { path, kind } = change;
    const note =
      kind.type === "update"
        ? kind.move_path && `→ ${kind.move_path}`
        : `(${kind.type === "add" ? "new" : "deleted"})`;
    return (
      <figure key={path} class="change">
        <figcaption>
          <code>{path}</code> {note}
        </figcaption>
        {change.diff && <Diff text={diffOf(change)} language={languageOf(path)} />}
      </figure>
    );
  });
}

export function ToolCall({ item }: { item: ItemOf<"mcpToolCall" | "dynamicToolCall"> }) {
  const mcp = item.type === "mcpToolCall";
  const group = mcp ? item.server : item.namespace;
  const output = mcp ? (item.error?.message ?? contentOf(item.result)) : item.contentItems;
  const steps = stepsOf(item.arguments);
  const done = steps?.filter((step) => step.done).length;
  const failed = !mcp && item.success === false && item.status === "completed";
  return (
    <Fold
      icon={mcp ? Plug : Wrench}
      title={group ? `${group} · ${item.tool}` : item.tool}
      detail={
        steps ? `${done} of ${steps.length} done` : <code>{gistOfArguments(item.arguments)}</code>
      }
      aside={<Outcome status={failed ? "failed" : item.status} durationMs={item.durationMs} />}
    >
      {() => (
        <>
          {steps ? <Checklist steps={steps} /> : <Arguments value={item.arguments} />}
          {output != null && <Output value={output} />}
        </>
      )}
    </Fold>
  );
}

function contentOf(result: ItemOf<"mcpToolCall">["result"]): unknown {
  return result?.content.length ? result.content : result?.structuredContent;
}

function Checklist({ steps }: { steps: Step[] }) {
  return (
    <ul class="checklist">
      {steps.map(({ text, done }) => (
        <li key={text}>
          <Icon of={done ? CircleCheck : Circle} /> {done ? <del>{text}</del> : text}
        </li>
      ))}
    </ul>
  );
}

/** Arguments by name, so that a text of many lines reads as lines and not as `\n`. */
export function Arguments({ value }: { value: unknown }) {
  if (typeof value !== "object" || Array.isArray(value)) return <Data value={value} />;
  return (
    <dl class="arguments">
      {Object.entries(fieldsOf(value)).map(([name, field]) => {
        const text = typeof field === "string" ? field : JSON.stringify(field);
        const short = text.length < 200 && !text.includes("\n");
        return (
          <div key={name}>
            <dt class="hint">{name}</dt>
            <dd>{short ? <code>{text}</code> : <Data value={field} />}</dd>
          </div>
        );
      })}
    </dl>
  );
}

/** A tool's answer: a text, or content parts in Codex's, MCP's or OpenAI's shape. */
export function Output({ value }: { value: unknown }) {
  if (!Array.isArray(value)) return <Data value={value} />;
  return value.map((part: unknown) => {
    const { text, imageUrl, image_url, mimeType, data } = fieldsOf(part);
    if (typeof text === "string") return text && <Code text={text} />;
    const inline = String(mimeType).startsWith("image/") ? `data:${mimeType};base64,${data}` : null;
    const url = imageUrl ?? image_url ?? inline;
    return typeof url === "string" ? <Picture url={url} /> : <Data value={part} />;
  });
}
