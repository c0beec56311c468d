import { ArrowUp, Square } from "lucide";
import { useState } from "preact/hooks";
import { go } from "../app/route";
import { messageOf } from "../text/format";
import { IconButton } from "../ui/Icon";
import { attempt } from "../ui/toast";
import type { OpenThread } from "./openThread";

/** What was typed and not sent, by thread, so that looking at another thread loses nothing. */
const unsent = new Map<string, string>();

export function Composer({ open }: { open: OpenThread }) {
  const { client, threadId, runningTurn } = open;
  const [text, setText] = useState(unsent.get(threadId) ?? "");
  const [sending, setSending] = useState(false);
  const [problem, setProblem] = useState<string | null>(null);
  const type = (value: string) => {
    unsent.set(threadId, value);
    setText(value);
    setProblem(null);
  };

  const send = async () => {
    if (sending || text.trim() === "") return;
    setSending(true);
    try {
      const input = [{ type: "text" as const, text }];
      await (runningTurn
        ? client.call("turn/steer", { threadId, input, expectedTurnId: runningTurn.id })
        : client.call("turn/start", { threadId, input }));
      type("");
      if (!open.transcript.following) go({ thread: threadId });
    } catch (error) {
      setProblem(messageOf(error));
    } finally {
      setSending(false);
    }
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void send();
  };

  return (
    <>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
      <div class="composer">
        <textarea
          aria-label="Message"
          placeholder={runningTurn ? "Add to the running turn" : "Send a message"}
          rows={Math.min(text.split("\n").length, 8)}
          value={text}
          readOnly={sending}
          onInput={(event) => type(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {runningTurn && (
          <IconButton
            icon={Square}
            label="Stop the turn"
            onClick={() =>
              attempt(() => client.call("turn/interrupt", { threadId, turnId: runningTurn.id }))
            }
          />
        )}
        <IconButton
          icon={ArrowUp}
          label="Send"
          class={text.trim() ? "send ready" : "send"}
          onClick={send}
        />
      </div>
    </>
  );
}
