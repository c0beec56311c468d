import { Copy } from "lucide";
import { useContext } from "preact/hooks";
import { copy } from "../ui/actions";
import { IconButton } from "../ui/Icon";
import { Clipped } from "./Clipped";
import { highlight } from "./highlight";
import { Whole } from "./reveal";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colour codes
const TERMINAL_CODES = /\u001b\[[0-9;?]*[A-Za-z]/g;

/** What a terminal would obey, or a page hide or reorder. */
const UNSEEN = /[^\P{C}\n\t]/gu;

/** The text with a visible escape in place of each such character. */
export function spelledOut(text: string): string {
  return text.replace(
    UNSEEN,
    (unseen) => `⟨U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );
}

export function Code({
  text,
  language,
  live,
}: {
  text: string;
  language?: string;
  live?: boolean;
}) {
  const isWhole = useContext(Whole);
  const render = (shown: string) => (
    <pre class={live ? "live" : undefined}>
      <code>
        {highlight(
          isWhole ? spelledOut(shown) : shown.replace(TERMINAL_CODES, "").trimEnd(),
          language,
        )}
      </code>
    </pre>
  );
  return (
    <div class="code">
      <Clipped text={text} limit={4000} render={render} variant={language} live={live} />
      <IconButton icon={Copy} label="Copy" onClick={() => copy(text, "Copied")} />
    </div>
  );
}

/** Any JSON value: a string as it is, anything else indented. */
export function Data({ value }: { value: unknown }) {
  if (typeof value === "string") return <Code text={value} />;
  return <Code text={JSON.stringify(value ?? null, null, 2)} language="json" />;
}
