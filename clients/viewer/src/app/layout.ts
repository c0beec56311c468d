/** The theme, and which panels are open. */
import { effect, signal } from "@preact/signals";
import { route } from "./route";
import { stored } from "./stored";

const theme = stored("theme");
effect(() => {
  document.documentElement.dataset.theme = theme.value ?? "system";
});

/** Switches between light and dark. Arriving at the system's own theme goes back to following it. */
export function toggleTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  theme.value = theme.value === other ? null : other;
}

/** Whether the inspector fits beside the transcript, as in `inspector.css`. */
const wide = matchMedia("(min-width: 1100px)");

/** Matters only in a narrow window, where the list lies over the page. */
export const listOpen = signal(false);
export const inspectorOpen = signal(wide.matches);
wide.addEventListener("change", () => {
  inspectorOpen.value = wide.matches;
});

/** Closes the panels that cover the page. */
export function closeOverlays(): void {
  listOpen.value = false;
  if (!wide.matches) inspectorOpen.value = false;
}
route.subscribe(closeOverlays);
