/**
 * Markdown, from the lexer's tokens straight to elements. No HTML string is ever made, so raw HTML
 * in a transcript can only be shown as text.
 */
import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useRef } from "preact/hooks";
import type { Client } from "threadle";
import { Cites, Citing } from "./Citation";
import { Clipped } from "./Clipped";
import { Code } from "./Code";
import { Diff } from "./Diff";
import { Link, Picture } from "./media";

const LIMIT = 12_000;
/** A reply that is read as it is written goes on for longer than any model writes. */
const LIVE_LIMIT = 250_000;

export function Markdown({ text, live }: { text: string; live?: boolean }) {
  const wasLive = useRef(live);
  return (
    <div class="prose">
      <Clipped text={text} limit={wasLive.current ? LIVE_LIMIT : LIMIT} render={renderDocument} />
    </div>
  );
}

/** A summary or a handover, with a link in place of each item's id. */
export function Cited({ text, of }: { text: string; of: { client: Client; threadId: string } }) {
  return (
    <Cites.Provider value={of}>
      <Markdown text={text} />
    </Cites.Provider>
  );
}

/** A user's words. People paste logs and paths, so only a fence is taken for Markdown. */
export function Verbatim({ text }: { text: string }) {
  const render = (shown: string) => {
    const parts = shown.split(/^(`{3,})([\w+#-]*)[ \t]*\n([\s\S]*?)^\1[ \t]*$/m);
    return parts.map((part, at) => {
      if (at % 4 === 3) return <Code text={part} language={parts[at - 1]?.toLowerCase()} />;
      return at % 4 === 0 && part.trim() && <p class="verbatim">{part.trim()}</p>;
    });
  };
  return <Clipped text={text} limit={text.includes("```") ? LIMIT : 1500} render={render} />;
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
  const inner: Inner = (children) => renderAll(children, depth + 1);
  return tokens.map((each, at) => {
    const token = each as MarkedToken;
    const isMarked = token.type === "strong" || token.type === "em" || token.type === "del";
    if (!isMarked || isMeant(token.raw, tokens[at - 1]?.raw, tokens[at + 1]?.raw))
      return render(token, inner);
    const marker = token.raw.slice(0, (token.raw.length - token.text.length) / 2);
    return [marker, inner(token.tokens), marker];
  });
}

/** Whether emphasis was meant, and is not part of `src/__init__.py`, `a/*.c b/*.h`, `2*3*4` or `1~5, 6~9`. */
function isMeant(raw: string, before = "", after = ""): boolean {
  if (/^~[^~]|^__\w+__$/.test(raw)) return false;
  const isBold = raw.startsWith("**") && !/^\*\*[/.\d]/.test(raw);
  return isBold || !(/[\w/.]$/.test(before) || /^(\w|[/.]\w)/.test(after));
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
      return <Link url={decodeHTMLStrict(token.href)}>{inner(token.tokens)}</Link>;
    case "image":
      return <Picture url={token.href} label={token.text} />;
    case "html":
      return token.block ? <p class="verbatim">{token.text.trimEnd()}</p> : token.text;
    case "text":
      return token.tokens ? inner(token.tokens) : <Citing text={decodeHTMLStrict(token.text)} />;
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
