import { useEffect, useRef, useState } from "preact/hooks";
import type { Client, ClientEvent } from "threadle";

/** How many events that `matter` the client has heard. Give it to `useRequest`, to read again. */
export function useEvents(client: Client, matter: (event: ClientEvent) => unknown): number {
  const [count, setCount] = useState(0);
  const latest = useRef(matter);
  latest.current = matter;
  useEffect(
    () => client.onEvent((event) => latest.current(event) && setCount((before) => before + 1)),
    [client],
  );
  return count;
}
