import { Clipped } from "./Clipped";
import { highlight } from "./highlight";

type LineKind = "added" | "removed" | "note" | "same";

/** File headers look like changed lines, so only those before a hunk's start count as headers. */
function classify(lines: string[]): LineKind[] {
  const isHeader = (at: number) =>
    lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");
  return lines.map((line, at) => {
    if (isHeader(at) || isHeader(at - 1) || /^(@@|diff |index |\*\*\* |\\)/.test(line))
      return "note";
    if (line.startsWith("+")) return "added";
    return line.startsWith("-") ? "removed" : "same";
  });
}

export function diffStat(diff: string): { added: number; removed: number } {
  const kinds = classify(diff.split("\n"));
  const total = (kind: LineKind) => kinds.filter((each) => each === kind).length;
  return { added: total("added"), removed: total("removed") };
}

/** A text as the lines of a diff that adds or removes all of it. */
export function signed(sign: "+" | "-", text: string): string {
  return text === "" ? "" : `${text.replace(/\n$/, "").replace(/^/gm, sign)}\n`;
}

export function Diff({ text, language }: { text: string; language?: string }) {
  const render = (shown: string) => {
    const lines = shown.trimEnd().split("\n");
    const kinds = classify(lines);
    const rows = lines.map((line, at) => {
      if (kinds[at] === "note") return <span class="line note">{line}</span>;
      const sign = /^[-+ ]/.test(line) ? line.charAt(0) : "";
      return (
        <span class={`line ${kinds[at]}`}>
          <span class="sign">{sign}</span>
          {highlight(line.slice(sign.length), language)}
        </span>
      );
    });
    return (
      <pre>
        <code>{rows}</code>
      </pre>
    );
  };
  return (
    <div class="code diff">
      <Clipped text={text} limit={6000} render={render} variant={language} />
    </div>
  );
}
