import { useState } from "preact/hooks";
import { textOf } from "threadle";
import { once } from "../ui/actions";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { resend } from "./changes";
import { unsent } from "./MessageBox";
import type { OpenThread } from "./openThread";
import type { Entry } from "./transcript";

/** Sends a user's message again with other words. Its images go with it. */
export function EditDialog({
  open,
  entry,
  onClose,
}: {
  open: OpenThread;
  entry: Entry;
  onClose: () => void;
}) {
  const content = entry.item.type === "userMessage" ? entry.item.content : [];
  const [text, setText] = useState(textOf(content));
  const send = () =>
    once("resend", async () => {
      const input = [
        { type: "text" as const, text },
        ...content.filter((part) => part.type !== "text"),
      ];
      onClose();
      let isSent = false;
      try {
        isSent = await resend(open, entry, input);
      } finally {
        // Words that were not sent wait in the message box.
        const box = unsent(open.threadId);
        if (!isSent) box.value = [box.value, text].filter(Boolean).join("\n\n");
      }
    });
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button primary disabled={text.trim() === ""} onClick={send}>
        Send
      </Button>
    </>
  );
  return (
    <Dialog title="Edit and resend" onClose={onClose} actions={actions}>
      <label class="field">
        Message
        <textarea
          autofocus
          rows={8}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <p class="hint">
        What followed it stays in the tree, as a branch. Files that the agent changed stay as they
        are.
      </p>
    </Dialog>
  );
}
