import type { IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Whole } from "../text/reveal";
import { DOUBLE_CLICK_MS } from "../ui/actions";
import { Icon } from "../ui/Icon";

interface Props {
  icon: IconNode;
  title: string;
  buttons: ComponentChildren;
  onSubmit?: (form: FormData) => void;
  children: ComponentChildren;
}

/**
 * A request to the user. All of it is shown, and its buttons come after its end. They wait a moment,
 * since the card may appear under a pointer that is clicking on the one before.
 */
export function Card({ icon, title, buttons, onSubmit, children }: Props) {
  const [isReady, setReady] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setReady(true), DOUBLE_CLICK_MS + 200);
    return () => clearTimeout(timer);
  }, []);
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (isReady) onSubmit?.(new FormData(event.target as HTMLFormElement));
  };
  return (
    <section class="question" aria-label={title} aria-live="polite">
      <form class="stack" onSubmit={submit}>
        <h2>
          <Icon of={icon} /> {title}
        </h2>
        <Whole.Provider value={true}>{children}</Whole.Provider>
        <fieldset class="row" disabled={!isReady}>
          {buttons}
        </fieldset>
      </form>
    </section>
  );
}
