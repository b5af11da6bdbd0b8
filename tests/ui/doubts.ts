import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { tenant } from "./stage.ts";
import { open, region, shoot, shows } from "./support.ts";

const card = (page: Page, run: string = "r"): Locator => region(page, `Call 1 of ${run}, in doubt`);
const button = (within: Locator, name: string): Locator => within.getByRole("button", { name });
const wiring = `const receipt = await tools.wire({ cents: 5 });\nreturn "got " + receipt;`;

export function doubts(): void {
  test("an effect in doubt is settled in the inbox, and its program is finished", async (t) => {
    const shop = await tenant("doubt");
    await shop.submit({ r: wiring });
    const page = await open(t, shop.at("inbox"));
    await shows(page.getByRole("main"), "1 effect to settle in 1 run");
    await shows(card(page), JSON.parse(shop.command("show", "r", "--call", "1", "--json")).idempotencyKey, "may have run");
    await button(card(page), "It did not run").click({ trial: true });
    assert.ok(await button(card(page), "It ran").isDisabled());
    await card(page).getByLabel("Result").fill("r-881");
    await card(page).getByLabel("Reason").fill("on the statement");
    await page.reload();
    await button(card(page), "It ran").click({ trial: true });
    assert.ok(await button(card(page), "It did not run").isDisabled());
    await shoot(page, "doubt");
    await button(card(page), "It ran").click();
    await shows(card(page), "Your verdict is recorded.", '"r-881", said on-call', "on the statement", "--continues=r");
    await shoot(page, "doubt settled");
    await shop.reach("unsettled", 0);

    await shop.submit({ next: wiring }, "r");
    await card(page).getByRole("link", { name: "next" }).click();
    await shows(region(page, "Details"), "got r-881");
    await region(page, "Waterfall").getByText("inherited").click();
    await shows(region(page, "Details"), "and not sent again");
    await shoot(page, "continuation");
    await page.locator(".run > header").getByRole("link", { name: "r", exact: true }).click();
    await shows(page.locator(".run > header"), "Continued by");
    await shoot(page, "continued");
    assert.deepEqual(await shop.paid(), [5]);
  });

  test("a card whose effect another settled first says so, and its command continues the run", async (t) => {
    const shop = await tenant("second-opinion");
    await shop.submit({ r: `return tools.wire({ cents: 5 })` });
    const page = await open(t, shop.at("run?id=r"), { viewport: { width: 390, height: 800 } });
    await page.route("**/api/settle", async (route) => {
      shop.command("settle", "r", "--call", "1", "--ran", '"paid"', "--by", "ann");
      await route.continue();
    });
    await button(card(page), "It did not run").click();
    await shows(card(page), "Your verdict was not recorded", "said ann");
    await shoot(page, "doubt on a phone");
    execSync(`${await card(page).getByRole("status").locator("code").last().textContent()} || true`, { stdio: "ignore" });
    await shows(card(page), "has continued it");
  });

  test("a run that sleeps says what it waits for, and shows its events", async (t) => {
    const shop = await tenant("parcel");
    await shop.submit({ r: `await fabric.waitFor("shipped");\nreturn Promise.race([tools.pay({ cents: 1 }), fabric.waitFor("delivered")]);` });
    const page = await open(t, shop.at("?status=sleeping"));
    await shows(page.getByRole("row"), 'for the event "shipped", until');
    await shoot(page, "sleeping list");
    await page.getByRole("link", { name: "r", exact: true }).click();
    shop.command("send", "r", "shipped", '{"by":"van"}');
    await shows(page.locator(".run > header"), 'a decision or the event "delivered", until');
    shop.command("send", "r", "delivered", "1");
    await shows(region(page, "Waterfall"), "withdrawn");
    await region(page, "Waterfall").getByText('was sent the event "shipped"').click();
    await shows(region(page, "Details"), '"van"', "by call 1");
    await shoot(page, "events");
  });
}
