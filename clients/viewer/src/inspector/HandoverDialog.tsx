import { Copy } from "lucide";
import { Cited } from "../text/Markdown";
import type { OpenThread } from "../thread/openThread";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { copy } from "../ui/toast";
import { Pending, useRequest } from "../ui/useRequest";

export function HandoverDialog({
  open: { slow, threadId },
  onClose,
}: {
  open: OpenThread;
  onClose: () => void;
}) {
  const { value: text, error } = useRequest(async (signal) => {
    const { handover } = await slow.call(
      "thread/handover",
      { threadId, format: "markdown" },
      { signal },
    );
    return String(handover);
  }, []);
  const copyAndClose = async () => {
    await copy(text ?? "", "Handover copied");
    onClose();
  };
  const actions = (
    <button type="button" class="button primary" disabled={!text} onClick={copyAndClose}>
      <Icon of={Copy} /> Copy as Markdown
    </button>
  );
  return (
    <Dialog title="Handover" onClose={onClose} actions={actions}>
      <p class="hint">Paste this into another agent, and it can go on with the work.</p>
      {text ? (
        <Cited text={text.replace(/^# .*/, "")} thread={threadId} />
      ) : (
        <Pending error={error} />
      )}
    </Dialog>
  );
}
