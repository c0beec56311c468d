import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { noteReadingPlace } from "../app/route";
import { markMatches } from "../text/reveal";
import type { Transcript } from "./transcript";

/** How near an end of the window, in pixels, the next page is fetched. */
const PREFETCH = 900;
/** How near the bottom, in pixels, still counts as being there. */
const SLACK = 48;

function firstVisible(scroller: HTMLElement | null): HTMLElement | undefined {
  const entries = scroller?.querySelectorAll<HTMLElement>(".entry") ?? [];
  return [...entries].find(
    (entry) => entry.offsetTop + entry.offsetHeight > (scroller?.scrollTop ?? 0),
  );
}

function placeIn(scroller: HTMLElement) {
  const top = firstVisible(scroller);
  const { turn: turnId, item: itemId } = top?.dataset ?? {};
  return top && turnId && itemId
    ? { turnId, itemId, offset: top.offsetTop - scroller.scrollTop }
    : null;
}

/**
 * Ties a scroller to its transcript: fetches pages ahead of the reader, holds what they are reading
 * still while pages come and go, and follows new items when they are at the bottom.
 */
export function useScroll(transcript: Transcript, sought?: RegExp) {
  const ref = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const rows = transcript.rows.value;
  const opened = transcript.opened.value;
  const stuckAt = useRef(0);
  const shown = useRef<typeof opened>(null);

  // Measured while rendering, when the page still shows the rows from before.
  const anchor = firstVisible(ref.current);
  const anchorTop = anchor?.offsetTop ?? 0;

  const onScroll = () => {
    if (!ref.current || !shown.current) return;
    const { scrollTop, scrollHeight, clientHeight } = ref.current;
    const { atStart, atEnd } = transcript.span.value;
    const below = scrollHeight - scrollTop - clientHeight;
    // The scroller can shrink between a scroll and its event, which is not the reader leaving.
    const stayed = transcript.following && scrollTop === stuckAt.current;
    transcript.following = atEnd && (below < SLACK || stayed);
    setFollowing(transcript.following);
    noteReadingPlace(transcript.following ? null : placeIn(ref.current));
    // A page that does not come is asked for again at the next scroll.
    if (!atStart && scrollTop < PREFETCH) transcript.extend("desc").catch(() => {});
    else if (!atEnd && below < PREFETCH) transcript.extend("asc").catch(() => {});
  };

  const stick = () => {
    if (!ref.current || !transcript.following) return;
    ref.current.scrollTop = ref.current.scrollHeight;
    stuckAt.current = ref.current.scrollTop;
  };

  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!scroller) return;
    if (opened !== shown.current) {
      shown.current = opened;
      const target = scroller.querySelector<HTMLElement>("[data-opened=true]");
      const offset = typeof opened?.place === "object" ? opened.place.offset : undefined;
      // Matches are marked in any case, but the reader's own place comes before them.
      const hasMatch = markMatches(scroller.querySelector(".target"), sought);
      if (offset !== undefined || !hasMatch || !target) {
        scroller.scrollTop = target ? target.offsetTop - (offset ?? scroller.clientHeight / 4) : 0;
      }
    } else if (anchor?.isConnected && anchor.offsetTop !== anchorTop) {
      scroller.scrollTop += anchor.offsetTop - anchorTop;
    }
    stick();
    onScroll();
  }, [rows, opened]);

  useLayoutEffect(() => {
    const scroller = ref.current;
    const observer = new ResizeObserver(stick);
    if (scroller) observer.observe(scroller);
    // An image gets its height only once it has loaded.
    scroller?.addEventListener("load", stick, { capture: true });
    return () => observer.disconnect();
  }, []);

  return { ref, onScroll, following };
}
