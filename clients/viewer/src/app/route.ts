/** The address: `#thread=ID&turn=ID&item=ID`. A fragment never reaches a server or its log. */
import { signal } from "@preact/signals";
import { stored } from "./stored";

export interface Route {
  thread?: string;
  turn?: string;
  item?: string;
}

export const token = stored("token");
export const route = signal(readAddress());
addEventListener("hashchange", () => {
  route.value = readAddress();
});

/** Reads the address, and takes a token out of it. */
function readAddress(): Route {
  const fields = new URLSearchParams(location.hash.slice(1));
  const { thread, turn, item, token: given } = Object.fromEntries(fields);
  const found = { thread, turn, item };
  if (given !== undefined) {
    token.value = given;
    history.replaceState(null, "", thread ? href(found) : location.pathname);
  }
  return found;
}

export function href({ thread, turn, item }: Route): string {
  const fields = Object.entries({ thread, turn, item });
  return `#${new URLSearchParams(fields.flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;
}

/** Goes to a place. Going to where one is already shows that place again. */
export function go(to: Route): void {
  if (href(to) !== location.hash) history.pushState(null, "", href(to));
  route.value = { ...to };
}
