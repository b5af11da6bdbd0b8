import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, type TestContext } from "node:test";
import { type Browser, type BrowserContextOptions, chromium, firefox, type Locator, type Page } from "playwright-core";

const patienceMs = 30_000;
const children: ChildProcess[] = [];

function program(name: string): string {
  return execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
}

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? program("chromium"), args: ["--disable-gpu", "--disable-quic"] });

/** Starts a stock Firefox, which Playwright drives over WebDriver BiDi. */
export function launchFirefox(): Promise<Browser> {
  return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX ?? program("firefox-esr") });
}

process.on("exit", () => children.forEach((child) => child.kill()));
after(async () => {
  await browser.close();
  for (const child of children) child.kill();
});

export function fabric(args: string[], input: string = ""): string {
  const { stdout, stderr, status } = spawnSync("fabric", args, { input, encoding: "utf8" });
  assert.ok(status === 0 || status === 1, stderr);
  return stdout;
}

/** Starts "fabric ui" and returns its URL. */
export async function serve(...args: string[]): Promise<string> {
  return (await startServer(...args)).url;
}

export async function startServer(...args: string[]): Promise<{ url: string; stop(): Promise<unknown> }> {
  const child = spawn("fabric", ["ui", "--http", "0", "--json", "--by", "on-call", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  children.push(child);
  const [line] = await once(createInterface(child.stdout), "line", { signal: AbortSignal.timeout(patienceMs) });
  return { url: JSON.parse(line).url, stop: () => (child.kill(), once(child, "exit")) };
}

/** Opens a tab. The test fails if the page throws, breaks its content policy or asks another origin for anything. */
export async function open(t: TestContext, url: string, options: BrowserContextOptions = {}, within: Browser = browser): Promise<Page> {
  const context = await within.newContext({ viewport: { width: 1400, height: 850 }, timezoneId: "Asia/Tokyo", ...options });
  const page = await context.newPage();
  const faults: string[] = [];
  page.setDefaultTimeout(patienceMs);
  // A screenshot in Firefox adds a style of its own.
  page.on("pageerror", (error) => (process.env.SCREENSHOTS && String(error.stack).includes("blocked an inline style")) || faults.push(String(error.stack)));
  page.on("console", (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()));
  t.after(async () => {
    await shoot(page, `end of ${t.name.slice(0, 20)}`);
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

/** Waits until an element holds each text. */
export async function shows(locator: Locator, ...texts: (string | RegExp)[]): Promise<void> {
  for (const hasText of texts) await locator.filter({ hasText }).first().waitFor();
}

export async function shoot(page: Page, name: string): Promise<void> {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name.replace(/\W+/g, "-")}.png`) });
}
