/** Syntax highlighting, as elements: no stored text is ever parsed as HTML. */
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import css from "highlight.js/lib/languages/css";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import type { ComponentChildren } from "preact";

/** Highlighting more than this at once would drop frames. */
const MAX_CHARS = 20_000;

const grammars = {
  bash,
  c,
  css,
  go,
  ini,
  java,
  json,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
};
const lowlight = createLowlight(grammars);
// A near relative's grammar is good enough for reading, and keeps the bundle small.
lowlight.registerAlias({
  typescript: ["javascript", "js", "jsx", "mjs", "cjs"],
  c: ["cpp", "c++", "cc", "hpp"],
  java: ["kotlin", "kt", "csharp", "cs"],
  bash: ["shell", "console"],
  json: ["jsonl"],
});

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

function toElement(node: Node): ComponentChildren {
  if (node.type === "text") return node.value;
  if (node.type !== "element") return null;
  const classes = node.properties.className;
  return (
    <span class={Array.isArray(classes) ? classes.join(" ") : undefined}>
      {node.children.map(toElement)}
    </span>
  );
}

export function highlight(code: string, language = ""): ComponentChildren {
  if (code.length > MAX_CHARS || !lowlight.registered(language)) return code;
  return lowlight.highlight(language, code).children.map(toElement);
}

export function languageOf(path: string): string {
  return path.slice(path.lastIndexOf(".") + 1);
}
