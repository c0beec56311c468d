import { Copy } from "lucide";
import { IconButton } from "../ui/Icon";
import { copy } from "../ui/toast";
import { Clipped } from "./Clipped";
import { highlight } from "./highlight";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colour codes
const TERMINAL_CODES = /\u001b\[[0-9;?]*[A-Za-z]/g;

export function Code({ text, language }: { text: string; language?: string }) {
  const render = (shown: string) => (
    <pre>
      <code>{highlight(shown.replace(TERMINAL_CODES, "").trimEnd(), language)}</code>
    </pre>
  );
  return (
    <div class="code">
      <Clipped text={text} limit={4000} render={render} variant={language} />
      <IconButton icon={Copy} label="Copy" onClick={() => copy(text, "Copied")} />
    </div>
  );
}

/** Any JSON value: a string as it is, anything else indented. */
export function Data({ value }: { value: unknown }) {
  if (typeof value === "string") return <Code text={value} />;
  return <Code text={JSON.stringify(value ?? null, null, 2)} language="json" />;
}
