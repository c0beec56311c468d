import type { ComponentChildren } from "preact";

interface Props {
  /** With none, it submits its form. */
  onClick?: () => unknown;
  primary?: boolean;
  grow?: boolean;
  disabled?: boolean;
  children: ComponentChildren;
}

/** Ignores the second click of a double click, which may land on what the first put there. */
export function firstClick(handle?: () => unknown) {
  return (event: MouseEvent) => (event.detail > 1 ? event.preventDefault() : handle?.());
}

export function Button({ onClick, primary, grow, disabled, children }: Props) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={["button", primary && "primary", grow && "grow"].filter(Boolean).join(" ")}
      disabled={disabled}
      onClick={firstClick(onClick)}
    >
      {children}
    </button>
  );
}
