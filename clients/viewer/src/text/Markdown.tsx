/**
 * Markdown, from the lexer's tokens straight to elements. No HTML string is ever made, so raw HTML
 * in a transcript can only be shown as text.
 */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { href } from "../app/route";
import { Clipped } from "./Clipped";
import { Code } from "./Code";
import { Diff } from "./Diff";
import { Link, Picture } from "./media";

export function Markdown({ text }: { text: string }) {
  return (
    <div class="prose">
      <Clipped text={text} limit={12_000} render={renderDocument} />
    </div>
  );
}

/** A checkpoint or a handover, with a link in place of each item id that ends a line. */
export function Cited({ text, thread }: { text: string; thread: string }) {
  const link = (_: string, item: string) => ` [source](<${href({ thread, item })}>)`;
  return <Markdown text={text.replace(/ \[([^\s[\]]{2,256})\]$/gm, link)} />;
}

/** Browsers lay out deeper nesting slowly, and no person writes it. */
const MAX_DEPTH = 24;

function renderDocument(text: string): ComponentChildren {
  try {
    return renderAll(new Lexer({ gfm: true, breaks: true }).lex(text), 0);
  } catch {
    // The lexer recurses, so thousands of nested quotes overflow the stack.
    return <p class="verbatim">{text}</p>;
  }
}

function renderAll(tokens: Token[], depth: number): ComponentChildren {
  if (depth > MAX_DEPTH) return tokens.map((token) => token.raw);
  return tokens.map((token) =>
    render(token as MarkedToken, (inner) => renderAll(inner, depth + 1)),
  );
}

type Inner = (tokens: Token[]) => ComponentChildren;

function render(token: MarkedToken, inner: Inner): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{inner(token.tokens)}</p>;
    case "heading":
      // The page's own headings take the first two levels.
      return h(`h${Math.min(token.depth + 2, 6)}`, null, inner(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, inner(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list": {
      const items = token.items.map((item) => <li>{inner(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled />;
    case "table":
      return renderTable(token, inner);
    case "code": {
      const language = token.lang?.split(/[\s,:]/)[0]?.toLowerCase();
      if (language === "diff" || language === "patch") return <Diff text={token.text} />;
      return <Code text={token.text} language={language} />;
    }
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return <Link url={decodeEntities(token.href)}>{inner(token.tokens)}</Link>;
    case "image":
      return <Picture url={token.href} label={token.text} />;
    case "html":
      return token.block ? <p class="verbatim">{token.text.trimEnd()}</p> : token.text;
    case "text":
      return token.tokens ? inner(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
    default:
      return token.raw;
  }
}

function renderTable({ header, rows }: Tokens.Table, inner: Inner) {
  const row = (tag: "th" | "td", cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(tag, { "data-align": cell.align }, inner(cell.tokens)))}</tr>
  );
  return (
    <div class="table">
      <table>
        <thead>{row("th", header)}</thead>
        <tbody>{rows.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  );
}

const ENTITIES: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&apos;": "'",
  "&#39;": "'",
  "&nbsp;": "\u00a0",
};

function decodeEntities(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);
}
