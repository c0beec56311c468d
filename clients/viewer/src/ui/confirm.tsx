import { signal } from "@preact/signals";
import { Button } from "./Button";
import { Dialog } from "./Dialog";

interface Asked {
  title: string;
  text: string;
  /** What the button that goes ahead says. */
  verb: string;
}

const asked = signal<(Asked & { answer(yes: boolean): void }) | null>(null);

/** Resolves to whether the user wants to go ahead. */
export async function confirmed(question: Asked): Promise<boolean> {
  const yes = await new Promise<boolean>((answer) => {
    asked.value = { ...question, answer };
  });
  asked.value = null;
  return yes;
}

export function Confirmation() {
  if (!asked.value) return null;
  const { title, text, verb, answer } = asked.value;
  const actions = (
    <>
      <Button onClick={() => answer(false)}>Cancel</Button>
      <Button primary onClick={() => answer(true)}>
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={() => answer(false)} actions={actions}>
      <p>{text}</p>
    </Dialog>
  );
}
