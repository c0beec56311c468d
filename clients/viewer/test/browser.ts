/** The viewer that the binary serves, in real Chromium. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { Home, type Scope } from "../../typescript/test/harness";

export function launch(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "install chromium, or name a browser with CHROMIUM");
  return chromium.launch({ executablePath });
}

/** A scratch store with a client, its viewer, and a page that has not yet been opened. */
export async function setUp(scope: Scope, browser: Browser, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({
    viewport: { width: 1360, height: 860 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  scope.after(() => context.close());
  const home = new Home(scope);
  const serve = (port: string) => home.serve(/http:\S+(?=\s)/, "ui", "--port", port);
  const [client, ui, page] = await Promise.all([home.spawn(), serve("0"), context.newPage()]);
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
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
    /** Presses one of the buttons that an item shows when it is pointed at. */
    async act(text: string, action: string) {
      const entry = page.getByRole("article").filter({ hasText: text });
      await entry.hover();
      await entry.getByRole("button", { name: action }).click();
    },
    async send(text: string) {
      await page.getByRole("textbox", { name: "Message" }).fill(text);
      await page.keyboard.press("Enter");
    },
  };
}
