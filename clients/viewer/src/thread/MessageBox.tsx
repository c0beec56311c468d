import { effect, type Signal, signal } from "@preact/signals";
import { ArrowUp } from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { UserInput } from "threadle";
import { recall, remember } from "../app/stored";
import { explain } from "../text/errors";
import { IconButton } from "../ui/Icon";

const boxes = new Map<string, Signal<string>>();

/** What was typed for a thread and not sent. It outlasts a look at another thread, and a reload. */
export function unsent(key: string): Signal<string> {
  const known = boxes.get(key);
  if (known) return known;
  const box = signal(recall("sessionStorage", `unsent.${key}`) ?? "");
  effect(() => remember("sessionStorage", `unsent.${key}`, box.value || null));
  boxes.set(key, box);
  return box;
}

interface Props {
  text: Signal<string>;
  placeholder: string;
  /** A new value takes the focus. */
  focusFor?: unknown;
  onSend: (input: UserInput[]) => Promise<unknown>;
  children?: ComponentChildren;
}

export function MessageBox({ text, placeholder, focusFor, onSend, children }: Props) {
  const [sending, setSending] = useState(false);
  const [problem, setProblem] = useState<string | null>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (focusFor) field.current?.focus();
  }, [focusFor]);

  const send = async () => {
    if (sending || text.value.trim() === "") return;
    setSending(true);
    setProblem(null);
    try {
      await onSend([{ type: "text", text: text.value }]);
      text.value = "";
    } catch (error) {
      setProblem(explain(error));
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
          ref={field}
          aria-label="Message"
          placeholder={placeholder}
          rows={Math.min(text.value.split("\n").length, 8)}
          value={text.value}
          readOnly={sending}
          onInput={(event) => {
            text.value = event.currentTarget.value;
            setProblem(null);
          }}
          onKeyDown={onKeyDown}
        />
        {children}
        <IconButton
          icon={ArrowUp}
          label="Send"
          class={text.value.trim() ? "send ready" : "send"}
          onClick={send}
        />
      </div>
    </>
  );
}
