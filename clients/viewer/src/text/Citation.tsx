/** The item ids in brackets with which a summary or a handover names its sources. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { useRequest } from "../ui/useRequest";

interface Source {
  client: Client;
  threadId: string;
}

/** The thread whose items the text within may name. */
export const Cites = createContext<Source | null>(null);

export function Citing({ text }: { text: string }) {
  const source = useContext(Cites);
  if (!source) return text;
  const parts = text.split(/\[([^\s[\]]{1,256})\]/);
  return parts.map((part, at) =>
    at % 2 === 0 ? part : <Citation key={part} {...source} itemId={part} />,
  );
}

/** A link, if there is such an item. `[WIP]` stays as it was written. */
function Citation({ client, threadId, itemId }: Source & { itemId: string }) {
  const read = (signal: AbortSignal) => client.call("item/read", { threadId, itemId }, { signal });
  const { value } = useRequest(read, [threadId, itemId]);
  if (!value) return `[${itemId}]`;
  return (
    <RouteLink to={{ thread: threadId, turn: value.turnId, item: value.item.id }} class="citation">
      source
    </RouteLink>
  );
}
