import type { IconNode } from "lucide";
import { h } from "preact";
import { firstClick } from "./Button";

export function Icon({ of }: { of: IconNode }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

interface ButtonProps {
  icon: IconNode;
  label: string;
  onClick: () => unknown;
  pressed?: boolean;
  /** The key that presses it. */
  shortcut?: string;
  class?: string;
}

export function IconButton({
  icon,
  label,
  onClick,
  pressed,
  shortcut,
  class: extra = "",
}: ButtonProps) {
  return (
    <button
      type="button"
      class={`icon-button ${extra}`}
      title={shortcut ? `${label} (${shortcut})` : label}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      aria-pressed={pressed}
      onClick={firstClick(onClick)}
    >
      <Icon of={icon} />
    </button>
  );
}
