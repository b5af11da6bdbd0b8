import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { paying, tenant } from "./stage.ts";
import { launchFirefox, open, region, shoot, shows } from "./support.ts";

/** Finds runs in the inbox, decides, and steps through one of them. */
async function mainPath(t: TestContext, name: string, options: BrowserContextOptions, browser?: Browser): Promise<void> {
  const shop = await tenant(name);
  await shop.submit({ first: `print("refunding");\n${paying(1, 9000)}` });
  await shop.reach("waiting", 1);
  await shop.submit({ second: paying(3) });
  const page = await open(t, shop.at("inbox"), options, browser);
  const [first, second] = [region(page, "Approvals of first"), region(page, "Approvals of second")];
  await second.waitFor();
  const layout = (): Promise<number[][]> => page.locator(".approval, .approval li pre, .approval footer button").evaluateAll((all) =>
    all.map((each) => [(each as HTMLElement).offsetTop, each.clientWidth, each.clientHeight]));
  const before = await layout();
  await shoot(page, `${name} inbox`);

  await first.getByLabel("Call 2").uncheck();
  await first.getByRole("button", { name: "Approve 1 call" }).click();
  await shows(first, "You approved 1 call", "1 ok");
  shop.command("deny", "first", "--by", "a person with a very long name indeed, of the night shift", "--reason", "too much");
  await shows(first, "Call 2: Already denied by a person", "ended as ok");
  assert.deepEqual(await layout(), before);
  assert.deepEqual(await shop.paid(), [1]);
  await shoot(page, `${name} decided`);
  if (options.hasTouch) {
    assert.ok((await second.getByRole("button", { name: "Deny" }).boundingBox())!.height >= 44);
    assert.ok((await first.locator("li pre").first().boundingBox())!.width > 300);
  }
  await second.getByLabel("Reason").fill("not today");
  await page.reload();
  await second.getByRole("button", { name: "Deny 1 call" }).click();
  await shows(second, "You denied 1 call");
  assert.match(shop.command("show", "second"), /denied by on-call: not today/);

  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("link", { name: "first" }).click();
  await shows(page.getByRole("status"), "Replay matches");
  await page.getByRole("option").first().click();
  await shows(region(page, "Details"), "by on-call", "Idempotency key");
  await shows(region(page, "Logs"), "refunding");
  assert.ok(await page.getByRole("main").evaluate((main) => Math.max(main.scrollWidth, document.body.scrollWidth) <= innerWidth));
  await shoot(page, `${name} run`);
}

export function devices(): void {
  test("the main path works on a phone, where no decision moves a card", (t) =>
    mainPath(t, "phone", { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true }));

  test("the main path works in Firefox", async (t) => {
    const browser = await launchFirefox();
    try {
      await t.test("at desktop width", (wide) => mainPath(wide, "firefox", { viewport: { width: 1280, height: 800 } }, browser));
    } finally {
      await browser.close();
    }
  });
}
