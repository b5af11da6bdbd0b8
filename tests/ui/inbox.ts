import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { paying, tenant } from "./stage.ts";
import { open, region, shoot, shows, startServer } from "./support.ts";

const twoCards = `
const first = tools.pay({ cents: 1 });
await tools.wait({});
await Promise.allSettled([first, tools.pay({ cents: 2 })]);`;

const card = (page: Page, run: string = "r"): Locator => page.locator(`section[aria-label="Approvals of ${run}"]`);
const button = (within: Locator, name: string): Locator => within.getByRole("button", { name });
const scrolled = (page: Page): Promise<number> => page.getByRole("main").evaluate((main) => main.scrollTop);

async function middleOf(target: Locator): Promise<[number, number]> {
  await target.click({ trial: true });
  const { x, y, width, height } = (await target.boundingBox())!;
  return [x + width / 2, y + height / 2];
}

export function inbox(): void {
  test("a double click approves one card", async (t) => {
    const shop = await tenant("double");
    await shop.submit({ r: twoCards });
    const page = await open(t, shop.at("run?id=r"));
    await shows(card(page), '"cents": 1');
    await shop.release();
    await middleOf(button(card(page).nth(1), "Approve"));
    const spot = await middleOf(button(card(page).first(), "Approve"));
    await page.mouse.click(...spot);
    await shows(card(page).first(), "approved by on-call");
    await page.mouse.click(...spot);
    await button(card(page).nth(1), "Deny 1 call").click();
    await shows(region(page, "Details"), "Outcome");
    assert.deepEqual(await shop.paid(), [1]);
  });

  test("a button that has just moved under the pointer takes no click", async (t) => {
    const shop = await tenant("moved");
    await shop.submit({ r: twoCards });
    const page = await open(t, shop.at("run?id=r"));
    await shows(card(page), '"cents": 1');
    await shop.release();
    const second = button(card(page).nth(1), "Approve");
    const spot = await middleOf(second);
    shop.command("deny", "r", "--call", "1");
    await shows(card(page).first(), "Already denied");
    assert.deepEqual(await middleOf(second), spot);

    // A notice above the cards would move them like this.
    await second.evaluate(async (approve: HTMLElement) => {
      document.querySelector<HTMLElement>(".run > header")!.style.height = "200px";
      await Promise.resolve();
      approve.click();
    });
    await button(card(page).nth(1), "Deny 1 call").click();
    await shows(region(page, "Details"), "Outcome");
    assert.deepEqual(await shop.paid(), []);
  });

  test("an unticked call and a reason outlast Back and a reload", async (t) => {
    const shop = await tenant("unticked");
    await shop.submit({ r: paying(1, 9000, 3) });
    const page = await open(t, shop.at("inbox"));
    await card(page).getByLabel("Call 2").uncheck();
    await card(page).getByLabel("Reason").fill("the small ones");
    await card(page).getByRole("link").click();
    await shows(page.locator(".run").getByRole("button"), "Approve 2 calls");
    await page.goBack();
    await shows(page.locator(".sheet").getByRole("button"), "Approve 2 calls");
    await page.reload();
    await button(card(page), "Approve 2 calls").click();
    await shows(card(page), "You approved 2 calls", "2 ok");
    assert.deepEqual(await shop.paid(), [1, 3]);
    assert.match(shop.command("show", "r"), /approved by on-call: the small ones/);
  });

  test("the rest of a card can be decided while approved calls are slow", async (t) => {
    const shop = await tenant("partial");
    await shop.submit({ r: paying(1, 2, 3, 4, 5).replace("{ cents }", "{ cents, slow: true }") });
    const page = await open(t, shop.at("inbox"));
    for (const call of ["Call 4", "Call 5"]) await card(page).getByLabel(call).uncheck();
    await button(card(page), "Approve 3 calls").click();
    await shows(card(page), "You approved 3 calls, and that is recorded", "3 running");
    await shoot(page, "partial");
    assert.match(shop.command("runs", "--status", "waiting"), /\nr .* running .* pay \(2 to decide\)\n/);
    await page.reload();
    await shows(page.getByRole("main"), "2 calls to decide in 1 run");
    await shows(page.getByRole("link"), /^Inbox1$/);
    await card(page).getByLabel("All", { exact: true }).check();
    await button(card(page), "Deny 2 calls").click();
    await shows(card(page), "You denied 2 calls");
    await shop.release(3);
    await shows(card(page), "The run has ended as ok");
    assert.deepEqual(await shop.paid(), [1, 2, 3]);
  });

  test("150 runs are counted, sorted and searched, and no card goes stale", async (t) => {
    const shop = await tenant("many");
    await shop.submit({ urgent: paying(1) });
    await shop.reach("waiting", 1);
    await shop.submit(Object.fromEntries(Array.from({ length: 149 }, (_, i) => [`r${i}`, paying(7000 + i)])));
    await shop.reach("waiting", 150);
    const page = await open(t, shop.at("inbox"));
    const cards = page.locator(".approval");
    await shows(cards.first(), "urgent");
    await shows(page.getByRole("main"), "150 calls to decide in 150 runs");
    await shows(page.locator("nav a"), /^Inbox150$/);
    await shoot(page, "many");
    const more = button(page.locator(".paging"), "Show more");
    for (const last of [99, 149]) {
      await more.click();
      await cards.nth(last).waitFor();
    }
    await more.waitFor({ state: "hidden" });

    await cards.nth(120).getByRole("link").scrollIntoViewIfNeeded();
    const left = await scrolled(page);
    await page.reload();
    await cards.nth(149).waitFor();
    assert.equal(await scrolled(page), left);

    for (const run of ["urgent", "r77"]) {
      shop.command("deny", run, "--by", "ann", "--reason", "paid before");
      await shows(card(page, run), /Already denied by ann at .*: paid before/);
      assert.equal(await button(card(page, run), "Approve").isDisabled(), true);
    }
    await page.getByLabel("Search").fill("PAY 7123");
    await shows(page.getByRole("main"), "148 runs. The search finds 1.", "r123");
    assert.equal(await cards.count(), 1);

    await page.getByRole("link", { name: "Runs" }).click();
    await page.getByRole("link", { name: "Older" }).scrollIntoViewIfNeeded();
    const end = await scrolled(page);
    await page.locator("a.run-link").last().click();
    await page.goBack();
    await page.getByRole("link", { name: "Older" }).waitFor();
    assert.ok(end > 0 && (await scrolled(page)) === end);

    // Exactly a page of runs has this in its ID, and older runs lack it.
    await shop.submit(Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`last${i}`, "return 1"])));
    await shop.reach("ok", 52);
    await page.goto(`${shop.site}?id=last`);
    await page.locator("a.run-link").nth(49).waitFor();
    await page.getByRole("link", { name: "Older" }).waitFor({ state: "detached" });
  });

  test("a denial that comes too late says who approved, and when", async (t) => {
    const shop = await tenant("late");
    await shop.submit({ r: paying(1) });
    const page = await open(t, shop.at("inbox"));
    await card(page).getByLabel("Reason").fill("stop");
    await page.route("**/api/decide", (route) => {
      shop.command("approve", "r", "--by", "ann");
      return route.continue();
    });
    await button(card(page), "Deny 1 call").click();
    await shows(card(page).getByRole("status"), "Nothing was recorded", /Already approved by ann at \w{3} \d+ \w{3}/, "The run has ended as ok");
    assert.doesNotMatch(await card(page).innerText(), /If nobody decides/);
    assert.equal(await card(page).getByLabel("Reason").inputValue(), "stop");
    await shoot(page, "late");
  });

  test("a call expires while its reason is typed", async (t) => {
    const shop = await tenant("expiry", ["--approval-wait", "3s"]);
    const page = await open(t, shop.at("inbox"));
    const first = page.locator(".approval").first();
    // On a crowded machine, a call can expire before the page has seen it.
    for (let run = 1; !(await first.isVisible()); run++) {
      await shop.submit({ [run]: paying(1) });
      await first.waitFor({ timeout: 3000 }).catch((error) => assert.ok(run < 10, error));
    }
    await first.getByLabel("Reason").pressSequentially("wait ");
    await shows(first, "Expired: nobody decided by");
    await page.keyboard.type("for it");
    assert.equal(await first.getByLabel("Reason").inputValue(), "wait for it");
  });

  test("a cancelled run's call is withdrawn", async (t) => {
    const shop = await tenant("cancelled");
    await shop.submit({ r: paying(1) });
    const page = await open(t, shop.at("run?id=r"));
    await shows(region(page, "Program"), "waiting at line 1");
    shop.command("cancel", "r");
    await shows(card(page), "Withdrawn", "ended as cancelled");
    assert.doesNotMatch(await region(page, "Program").innerText(), /waiting at/);
  });

  test("an approval says that its run needs a host, and how to attach one", async (t) => {
    const shop = await tenant("hostless");
    await shop.submit({ r: paying(1) });
    await shop.reach("waiting", 1);
    await shop.cause("close-host");
    const page = await open(t, shop.at("inbox"));
    await button(card(page), "Approve 1 call").click();
    await shows(card(page), /The run needs a host by \w{3} \d+/, `fabric attach r ${shop.target.join(" ")}`);
    await shoot(page, "hostless");
    assert.match(shop.command("runs"), /parked .* pay \(waits for its host/);
    shop.command("cancel", "r");
    await shows(card(page), "1 not started", "ended as cancelled");
  });

  test("a click says whether it was recorded, though the reply or the node is lost", async (t) => {
    const shop = await tenant("lost", []);
    await shop.submit({ reply: paying(1), request: paying(2) });
    const page = await open(t, shop.at("inbox"));
    await page.route("**/api/decide", async (route) => {
      if (route.request().postDataJSON().run === "reply") await route.fetch();
      await route.abort();
    });
    await button(card(page, "reply"), "Approve").click();
    await shows(card(page, "reply"), "You approved 1 call, and that is recorded", "ended as ok");
    await button(card(page, "request"), "Approve").click();
    await shows(card(page, "request"), "may or may not be recorded");

    await page.unrouteAll();
    await shop.cause("kill-node");
    await button(card(page, "request"), "Approve").click();
    await shows(card(page, "request"), "Nothing was recorded: no node answers");
    await shoot(page, "lost");
    assert.deepEqual(await shop.paid(), [1]);
  });

  test("a card says why, folds what is long and hides no call", async (t) => {
    const shop = await tenant("why");
    await shop.submit({
      r: `print("order o7 was late");
await Promise.all([
  tools.pay({ note: "x".repeat(55000), cents: 111 }),
  tools.pay({ note: Array.from({ length: 5000 }, (_, i) => ({ i })), cents: 222 }),
  tools.pay({ note: "می\\u200cخواهم بروم ❤️ 👩\\u200d💻 a\\u200db", cents: 333 }),
  ...Array.from({ length: 9 }, (_, cents) => tools.pay({ cents })),
]);`,
    });
    const page = await open(t, shop.at("inbox"));
    await shows(card(page), "Sends money to a customer", 'Line 3: tools.pay({ note: "x".repeat(55000)', '"cents": 111', '"cents": 222');
    assert.ok((await card(page).innerText()).includes("می\u200cخواهم بروم ❤️ 👩\u200d💻 a\\u200db"));
    assert.ok((await card(page).boundingBox())!.height < 2000);
    await card(page).getByText("Logs").click();
    await shows(card(page), "order o7 was late");
    await shoot(page, "why");
    await button(card(page), "Show all 55,0").click();
    await shows(card(page), "x".repeat(55000));

    await card(page).getByRole("link").click();
    assert.equal(await page.locator(".run .approval ul").evaluate((list) => list.scrollHeight - list.clientHeight), 0);
  });

  test("a tab without the token says so, and signing in decides nothing", async (t) => {
    const shop = await tenant("token");
    await shop.submit({ r: paying(1) });
    const page = await open(t, `${shop.site}inbox`);
    const dialog = page.getByRole("dialog");
    await shows(card(page), "Sign in to decide");
    await button(card(page), "Approve").click();
    await shoot(page, "sign in");
    await button(dialog, "Cancel").click();
    await button(card(page), "Approve").click();
    await dialog.getByLabel("Token").fill(shop.server.url);
    await page.keyboard.press("Enter");
    await shows(card(page), "You decide as on-call");

    const [tab] = await Promise.all([page.context().waitForEvent("page"), card(page).getByRole("link").click({ modifiers: ["Control"] })]);
    await shows(card(tab), "You decide as on-call");
    await tab.close();

    // A new process has another token, and here another name.
    await shop.server.stop();
    await shows(page.getByRole("alert"), '"fabric ui" does not answer');
    const { url } = await startServer(...shop.target, "--http", new URL(shop.site).port, "--by", "night-shift");
    await shows(card(page), "Sign in to decide");
    await page.goto(url.replace("#", "inbox#"));
    await shows(card(page), "You decide as night-shift");
    assert.equal(page.url(), `${shop.site}inbox`);
    assert.deepEqual(await shop.paid(), []);
  });
}
