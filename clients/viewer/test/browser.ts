/** The viewer that the binary serves, in real Chromium or, with `BROWSER=firefox-esr`, in Firefox. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import {
  type Browser,
  type BrowserContextOptions,
  chromium,
  firefox,
  type Locator,
} from "playwright-core";
import { Home, type Scope } from "../../typescript/test/harness";

const NAME = process.env.BROWSER ?? "chromium";
export const IS_FIREFOX = NAME.includes("firefox");
export const GONE = { state: "detached" } as const;

/** A browser that lasts as long as the tests of one file. */
export async function launch(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, NAME));
  const executablePath = [NAME, ...onPath].find(existsSync);
  assert.ok(executablePath, `install ${NAME}, or name a browser with BROWSER`);
  const browser = await (IS_FIREFOX
    ? firefox.launch({ executablePath, channel: "moz-firefox" })
    : chromium.launch({ executablePath }));
  after(() => browser.close());
  return browser;
}

/** Whether an element begins within the window, and nothing covers its first letters. */
export function isInView(element: Locator): Promise<boolean> {
  return element.evaluate((it) => {
    const { left, top } = it.getBoundingClientRect();
    return it.contains(document.elementFromPoint(left + 4, top + 6));
  });
}

export async function eventually(holds: () => Promise<unknown>): Promise<void> {
  for (let tries = 0; !(await holds()); tries++) {
    assert.ok(tries < 300, `never held: ${holds}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** A scratch store with a client, its viewer, and a page that has not yet been opened. */
export async function setUp(scope: Scope, browser: Browser, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({
    viewport: { width: 1360, height: 860 },
    ...options,
  });
  scope.after(() => context.close());
  // Firefox grants no leave to read the clipboard, so the page notes what it copies.
  await context.addInitScript(`{
    const write = navigator.clipboard?.writeText.bind(navigator.clipboard);
    if (write) navigator.clipboard.writeText = (text) => write((window.copied = text));
  }`);
  const home = new Home(scope);
  const serve = (port: string) => home.serve(/http:\S+(?=\s)/, "ui", "--port", port);
  const [client, ui, page] = await Promise.all([home.spawn(), serve("0"), context.newPage()]);
  const errors: string[] = [];
  // Firefox counts a websocket that fails to open among the page's errors.
  page.on("pageerror", ({ message }) => /ws:\/\//.test(message) || errors.push(message));
  scope.after(() => assert.deepEqual(errors, []));

  return {
    home,
    client,
    page,
    ui,
    serve,
    visit: (place: Record<string, string> = {}) =>
      page.goto(`${ui.url}&${new URLSearchParams(place)}`),
    list: page.getByRole("navigation"),
    transcript: page.getByRole("region", { name: "Transcript" }),
    tree: page.getByRole("region", { name: "Tree", exact: true }),
    button: (name: string) => page.getByRole("button", { name, exact: true }),
    copied: () => page.evaluate<string>("window.copied"),
    /** Presses one of an item's actions. */
    async act(text: string, action: string) {
      const entry = page.getByRole("article").filter({ hasText: text });
      await entry.getByRole("button", { name: "Actions" }).click();
      await entry.getByRole("button", { name: action }).click();
    },
    async send(text: string) {
      await page.getByRole("textbox", { name: "Message" }).fill(text);
      await page.keyboard.press("Enter");
    },
  };
}
