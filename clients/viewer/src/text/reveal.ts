/** Showing what a link or a search has led to. */
import { createContext } from "preact";

/** Set within the item that the address names. Its folds start open, and show what is `sought`. */
export const Revealed = createContext<{ sought?: RegExp } | null>(null);

/** True where nothing may be left out or obeyed, as in what the user is asked to approve. */
export const Whole = createContext(false);

/** Matches any of `words`, which are parted by spaces. */
export function anyOf(words?: string): RegExp | undefined {
  const literal = words?.match(/\S+/g)?.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return literal && new RegExp(literal.join("|"), "gi");
}

const MAX_MARKS = 500;

/** Marks the matches within `item`, and brings the first into view. Says whether there was one. */
export function markMatches(item: HTMLElement | null, sought?: RegExp): boolean {
  const ranges = item && sought ? matchesIn(item, sought) : [];
  // Firefox has had highlights only since version 140.
  if (CSS.highlights) CSS.highlights.set("sought", new Highlight(...ranges));
  // A fold's one line may end before the match, and its body has it again.
  const first = ranges.find(
    (range) => !range.startContainer.parentElement?.closest(".fold-detail"),
  );
  if (first) scrollTo(first);
  return first !== undefined;
}

function matchesIn(item: HTMLElement, sought: RegExp): Range[] {
  const ranges: Range[] = [];
  const texts = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node && ranges.length < MAX_MARKS; node = texts.nextNode()) {
    if (node.parentElement?.closest(".actions")) continue;
    for (const { index, 0: word } of node.textContent?.matchAll(sought) ?? []) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      if (ranges.push(range) === MAX_MARKS) break;
    }
  }
  return ranges;
}

/** A range has no `scrollIntoView`, and may lie within several boxes that scroll. */
function scrollTo(range: Range): void {
  for (
    let box = range.startContainer.parentElement;
    box?.closest(".scroller");
    box = box.parentElement
  ) {
    const [match, view] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (match.top < view.top || match.bottom > view.bottom - 24)
      box.scrollTop += match.top - view.top - view.height / 3;
    if (match.left < view.left || match.right > view.right)
      box.scrollLeft += match.left - view.left - view.width / 3;
  }
}
