import { Copy } from "lucide";
import { Cited } from "../text/Markdown";
import type { OpenThread } from "../thread/openThread";
import { copy } from "../ui/actions";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { Pending, useRequest } from "../ui/useRequest";

/** Writes up the branch that is being read. */
export function HandoverDialog({ open, onClose }: { open: OpenThread; onClose: () => void }) {
  const { slow, threadId, transcript } = open;
  const { onPath, entries } = transcript.span.value;
  const last = onPath ? undefined : entries.at(-1);
  const { value: text, error } = useRequest(async (signal) => {
    const params = {
      threadId,
      format: "markdown",
      itemId: last?.item.id,
      turnId: last?.turnId,
    } as const;
    return String((await slow.call("thread/handover", params, { signal })).handover);
  }, []);
  const copyAndClose = async () => {
    await copy(text ?? "", "Handover copied");
    onClose();
  };
  const actions = (
    <Button primary disabled={!text} onClick={copyAndClose}>
      <Icon of={Copy} /> Copy as Markdown
    </Button>
  );
  return (
    <Dialog
      title={onPath ? "Handover" : "Handover of this branch"}
      onClose={onClose}
      actions={actions}
    >
      <p class="hint">Paste this into another agent, and it can go on with the work.</p>
      {text ? <Cited text={text.replace(/^# .*/, "")} of={open} /> : <Pending error={error} />}
    </Dialog>
  );
}
