import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count } from "./format";

interface Props {
  text: string;
  /** How many characters to show at first. */
  limit: number;
  /** Must depend on nothing but `text` and `variant`: its result is kept. */
  render: (text: string) => ComponentChildren;
  variant?: string;
}

/** Shows the start of a long text and more on request, so that no one item can stall the page. */
export function Clipped({ text, limit, render, variant }: Props) {
  const [allowed, setAllowed] = useState(limit);
  const shown = text.length > allowed * 1.25 ? cutAtLine(text, allowed) : text;
  const rendered = useMemo(() => render(shown), [shown, variant]);
  return (
    <>
      {rendered}
      {shown.length < text.length && (
        <button type="button" class="show-more" onClick={() => setAllowed(allowed * 8)}>
          Show more ({count(text.length - shown.length, "character")} left)
        </button>
      )}
    </>
  );
}

function cutAtLine(text: string, limit: number): string {
  const lineEnd = text.lastIndexOf("\n", limit);
  return text.slice(0, lineEnd > limit / 2 ? lineEnd : limit);
}
