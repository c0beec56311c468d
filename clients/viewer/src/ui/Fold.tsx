import { ChevronRight, type IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { useContext, useState } from "preact/hooks";
import { Revealed } from "../text/reveal";
import { Icon } from "./Icon";

interface Props {
  icon: IconNode;
  title: string;
  /** One line about what is inside. */
  detail?: ComponentChildren;
  aside?: ComponentChildren;
  /** Whether it is open until the user says otherwise. */
  open?: boolean;
  /** Called only while the fold is open, so that a closed one costs one line. */
  children: () => ComponentChildren;
}

export function Fold({ icon, title, detail, aside, open = false, children }: Props) {
  const [chosen, choose] = useState<boolean | null>(null);
  const revealed = useContext(Revealed);
  const isOpen = chosen ?? (open || revealed !== null);
  return (
    <div class="fold">
      <button
        type="button"
        class="fold-head"
        aria-expanded={isOpen}
        aria-keyshortcuts="o"
        onClick={() => choose(!isOpen)}
      >
        <Icon of={icon} />
        <span class="fold-title">{title}</span>
        <span class="fold-detail">{detail}</span>
        {aside}
        <Icon of={ChevronRight} />
      </button>
      {isOpen && <div class="fold-body">{children()}</div>}
    </div>
  );
}
