// browser_test.go starts this, with a fleet that has no runs.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator } from "playwright-core";
import { tenant } from "./stage.ts";
import { open, region, serve, shows } from "./support.ts";

const [site, grant] = (await serve("--server", process.env.NATS!)).split("#");

const twoCards = `
const first = tools.pay({ cents: 1 });
await tools.wait({});
await Promise.allSettled([first, tools.pay({ cents: 2 })]);`;

async function middleOf(button: Locator): Promise<[number, number]> {
  await button.click({ trial: true });
  const { x, y, width, height } = (await button.boundingBox())!;
  return [x + width / 2, y + height / 2];
}

test("a double click approves one card", async (t) => {
  const shop = tenant("double");
  await shop.submit({ r: twoCards });
  const page = await open(t, `${site}run?tenant=double&id=r#${grant}`);
  const cards = region(page, "Approvals of r");
  await shows(cards, '"cents": 1');
  await shop.release();
  await middleOf(cards.nth(1).getByRole("button", { name: "Approve" }));
  const spot = await middleOf(cards.first().getByRole("button", { name: "Approve" }));
  await page.mouse.click(...spot);
  await shows(cards.first(), "approved by on-call");
  await page.mouse.click(...spot);
  await cards.nth(1).getByRole("button", { name: "Deny 1 call" }).click();
  await shows(region(page, "Details"), "Outcome");
  assert.deepEqual(await shop.paid(), [1]);
});

test("a button that has just moved under the pointer takes no click", async (t) => {
  const shop = tenant("moved");
  await shop.submit({ r: twoCards });
  const page = await open(t, `${site}run?tenant=moved&id=r#${grant}`);
  const cards = region(page, "Approvals of r");
  await shows(cards, '"cents": 1');
  await shop.release();
  const second = cards.nth(1).getByRole("button", { name: "Approve" });
  const spot = await middleOf(second);
  shop.command("deny", "r", "--call", "1");
  await cards.first().locator("input:disabled").first().waitFor();
  assert.deepEqual(await middleOf(second), spot);

  // A notice above the cards would move them like this.
  await second.evaluate(async (button: HTMLElement) => {
    document.querySelector<HTMLElement>(".run > header")!.style.height = "200px";
    await Promise.resolve();
    button.click();
  });
  await cards.nth(1).getByRole("button", { name: "Deny 1 call" }).click();
  await shows(region(page, "Details"), "Outcome");
  assert.deepEqual(await shop.paid(), []);
});

test("an unticked call stays unticked", async (t) => {
  const shop = tenant("unticked");
  await shop.submit({ three: "await Promise.allSettled([1, 9000, 3].map((cents) => tools.pay({ cents })))" });
  const page = await open(t, `${site}inbox#${grant}`);
  const card = region(page, "Approvals of three");
  await card.getByLabel("Call 2").uncheck();
  await card.getByRole("link", { name: "three" }).click();
  await shows(page.locator(".run").getByRole("button"), "Approve 2 calls");
  await page.goBack();
  await shows(page.locator(".sheet").getByRole("button"), "Approve 2 calls");
  await page.reload();
  await card.getByRole("button", { name: "Approve 2 calls" }).click();
  await shows(card, "You approved 2 calls");
  shop.command("deny", "three");
  await card.getByRole("link", { name: "three" }).click();
  await shows(region(page, "Details"), "Outcome");
  assert.deepEqual(await shop.paid(), [1, 3]);
});
