import type { ComponentChildren } from "preact";
import { useContext, useMemo, useRef, useState } from "preact/hooks";
import { count } from "./format";
import { Revealed, Whole } from "./reveal";

interface Props {
  text: string;
  /** How many characters to show at first. */
  limit: number;
  /** Must depend on nothing but `text` and `variant`: its result is kept. */
  render: (text: string) => ComponentChildren;
  variant?: string;
  /** Whether the text is still growing, so that its end is what matters. */
  live?: boolean;
}

/** Shows the start of a long text and more on request, so that no one item can stall the page. */
export function Clipped({ text, limit, render, variant, live }: Props) {
  const [asked, setAsked] = useState(limit);
  const sought = useContext(Revealed)?.sought;
  const match = useMemo(() => (sought ? text.search(sought) : -1), [text, sought]);
  const allowed = useContext(Whole) ? text.length : Math.max(asked, match + limit / 2);
  // What was being followed at its end stays there, once it has stopped growing.
  const fromEnd = useRef(false);
  fromEnd.current = (fromEnd.current || live === true) && match < 0;

  const shown =
    text.length <= allowed * 1.25 ? text : (fromEnd.current ? end : start)(text, allowed);
  const rendered = useMemo(() => render(shown), [shown, variant]);
  const more = shown.length < text.length && (
    <button type="button" class="show-more" onClick={() => setAsked(allowed * 8)}>
      Show {fromEnd.current ? "earlier" : "more"} ({count(text.length - shown.length, "character")}{" "}
      left)
    </button>
  );
  return (
    <>
      {fromEnd.current && more}
      {rendered}
      {!fromEnd.current && more}
    </>
  );
}

function start(text: string, limit: number): string {
  const lineEnd = text.lastIndexOf("\n", limit);
  return text.slice(0, lineEnd > limit * 0.9 ? lineEnd : limit);
}

function end(text: string, limit: number): string {
  const tail = text.slice(-limit);
  const lineEnd = tail.indexOf("\n");
  return lineEnd < limit / 10 ? tail.slice(lineEnd + 1) : tail;
}
