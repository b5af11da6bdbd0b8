// browser_test.go starts this, once it has made the runs.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { fabric, open, region, serve, shoot, shows } from "./support.ts";

const { NATS, SHOP_CONFIG, SHOP_LEDGER } = process.env as Record<string, string>;
const scratch = mkdtempSync(join(dirname(SHOP_CONFIG), "page-"));
const [site, grant] = (await serve("--server", NATS)).split("#");
const incident = `${site}run?tenant=retail&id=ticket-4417-1`;

const refunds = (order: string): string[] => readFileSync(SHOP_LEDGER, "utf8").split("\n").filter((line) => line.includes(order));
const verdict = (page: Page): Locator => page.getByRole("status", { name: "Verdict" });
const rows = (page: Page): Locator => page.getByRole("listbox").getByRole("option");
const currentLine = (page: Page): Locator => page.locator(".line[aria-current]");
const listed = (page: Page): Promise<string[]> => page.locator("a.run-link").allTextContents();

/** The contrast of an element's text with its panel, as WCAG defines it. */
function contrast(text: Locator): Promise<number> {
  return text.evaluate((element) => {
    const channels = (colour: string): number[] => colour.match(/\d+/g)!.slice(0, 3).map((value) => Number(value) / 255);
    const luminance = (rgb: number[]): number => rgb.reduce((sum, c, i) => sum + [0.2126, 0.7152, 0.0722][i] * (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4), 0.05);
    let opacity = 1;
    for (let each: Element | null = element; each; each = each.parentElement) opacity *= Number(getComputedStyle(each).opacity);
    const behind = channels(getComputedStyle(element.closest(".panel")!).backgroundColor);
    const ratio = luminance(channels(getComputedStyle(element).color).map((c, i) => opacity * c + (1 - opacity) * behind[i])) / luminance(behind);
    return Math.max(ratio, 1 / ratio);
  });
}

test("why did the agent refund this customer twice?", async (t) => {
  assert.deepEqual(refunds("o104"), ["refund o104 8990", "refund o104 8990"]);
  const page = await open(t, site);
  await shows(page.getByRole("row"), "ten-thousand");
  await shoot(page, "list");

  // The operator knows the day and the tool.
  const tokyo = (hours: number): string => new Date(Date.now() + (9 + hours) * 3_600_000).toISOString().slice(0, 16);
  await page.getByLabel("Tool called").fill("shop_refund");
  await page.getByLabel("Tenant").fill("retail");
  await page.getByLabel("Started from").fill(tokyo(-3));
  await page.getByLabel("Started before").fill(tokyo(-2));
  await page.getByRole("button", { name: "Filter" }).click();
  await page.getByText("No run matches.").waitFor();
  await page.getByLabel("Started before").fill(tokyo(1));
  await page.getByRole("button", { name: "Filter" }).click();
  await shows(page.getByRole("row"), "ticket-4417-1");
  assert.deepEqual(await listed(page), ["ticket-4417-2", "ticket-4417-1"]);

  // The first run was taken over in mid-refund. Was that the cause?
  await page.getByRole("link", { name: "ticket-4417-1" }).click();
  await shows(verdict(page), "Journal whole", "Replay matches");
  await page.getByRole("button", { name: "1 takeover" }).click();
  await shows(region(page, "Stepper"), /node node-b\S* took over from node-a/);
  await shows(region(page, "Pending calls"), 'shop_refund{"order":"o104","cents":8990}');
  await shows(region(page, "Logs"), "refunding 8990 cents of o104");
  await shows(region(page, "Details"), "Call 5, shop_refund: ok, started at most once");
  await shoot(page, "takeover");

  // No: it was started once, with approval.
  assert.equal(await rows(page).filter({ hasText: "shop_refund" }).count(), 1);
  await rows(page).filter({ hasText: "shop_refund" }).click();
  await shows(currentLine(page), "await tools.shop_refund(");
  await shows(region(page, "Details"), /Attempts\s*1(?!,)/, '"refundedCents": 8990', "by day-shift: nine days late");
  await region(page, "Details").getByRole("button", { name: "intent" }).last().click();
  await page.mouse.move(0, 0);
  await shoot(page, "run");

  // The program then failed, and the model sent it again.
  await page.getByRole("button", { name: "Last event" }).click();
  await shows(region(page, "Details"), "Error (runtime)", "c.name === customer");
  await shows(currentLine(page), "c.name === customer");
  await shoot(page, "outcome");
  await page.getByRole("link", { name: "ticket-4417", exact: true }).click();
  await page.getByRole("link", { name: "ticket-4417-2" }).click();
  await rows(page).filter({ hasText: "shop_refund" }).click();
  await shows(region(page, "Details"), '"refundedCents": 17980', "by night-shift");
});

test("keys reach everything, and a URL brings the view back", async (t) => {
  const page = await open(t, `${site}?conversation=ticket-4417`, { colorScheme: "dark" });
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await shows(page.getByRole("row"), "ticket-4417-1");
  await press("j", "j", "Enter");
  await shows(verdict(page), "Replay matches");
  await press("Home");
  await shows(region(page, "Details"), "Submission", "π.customer");
  await shows(region(page, "Logs"), "0 of 2 lines");
  await press("ArrowRight");
  await shows(currentLine(page), "shop_list_orders");
  assert.ok((await contrast(page.locator(".row.future .what .muted").first())) >= 4.5);
  await press("j", "j");
  await shows(currentLine(page), "shop_track");
  await shows(region(page, "Pending calls"), /o103.*o104.*o105/);
  await press("e");
  await shows(currentLine(page), "shop_refund");
  await shoot(page, "dark");
  await press("t", "ArrowLeft", "ArrowRight", "/", "o", "1", "0", "5", "Escape");
  await page.waitForURL(/event=\d+&find=o105$/);
  await page.reload();
  await shows(region(page, "Stepper"), "took over");
  assert.equal(await rows(page).filter({ hasText: "shop_track" }).count(), 1);

  await press("?");
  await shows(page.getByRole("dialog"), "Next takeover");
  await press("Escape", "i");
  await shows(page.getByRole("heading"), "Inbox");
  await page.goBack();
  await shows(region(page, "Stepper"), "took over");

  const background = (): Promise<string> => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await page.getByRole("button", { name: "Theme" }).press("Enter");
  await page.reload();
  await shows(page.getByRole("button"), "Theme: light");
  assert.notEqual(await background(), dark);
  await page.setViewportSize({ width: 420, height: 1200 });
  await shows(region(page, "Stepper"), "took over");
  assert.equal(await page.getByRole("main").evaluate((main) => Math.max(main.scrollWidth, document.body.scrollWidth)), 420);
});

test("the list shows a new run unasked", async (t) => {
  const page = await open(t, `${site}?tenant=default`);
  await page.getByText("No run matches.").waitFor();
  fabric(["run", "-", "--server", NATS, "--id", "fresh"], "return 6 * 7");
  await shows(page.getByRole("row"), /fresh\s*ok/);
  await page.goto(`${site}run?id=absent`);
  await shows(page.getByRole("alert"), 'no such run: "absent"');
});

test("a filter keeps what it was given, and any tenant's run opens by its ID", async (t) => {
  const filtered = `${site}?${new URLSearchParams({ id: "4417-", status: "ok", since: "2020-01-02T03:04:05.678Z" })}`;
  const page = await open(t, filtered);
  await shows(page.getByRole("row"), "ticket-4417-2");
  assert.deepEqual(await listed(page), ["ticket-4417-2"]);
  await page.getByRole("button", { name: "Filter" }).click();
  assert.equal(page.url(), filtered);
  await page.getByRole("link", { name: "shop_refund" }).click();
  assert.equal(page.url(), `${filtered}&tool=shop_refund`);

  await page.getByLabel("Open a run by its ID").fill("ticket-4417-1");
  await page.keyboard.press("Enter");
  await page.waitForURL(incident);
  await shows(verdict(page), "Journal whole");
});

test("another site's page cannot decide", async (t) => {
  const other = createServer((_, response) => response.end("<p>another site")).listen(0, "127.0.0.1");
  await once(other, "listening");
  t.after(() => other.close());
  const page = await open(t, `${site}inbox#${grant}`);
  const { calls } = await (await page.request.get(`${site}api/approvals?tenant=wholesale&id=fifty`, { headers: { "Fabric-Page": "1" } })).json();
  const body = JSON.stringify({ tenant: "wholesale", run: "fifty", approve: true, by: "on-call", calls: { 1: calls[0].digest } });

  const tab = await page.context().browser()!.newPage();
  t.after(() => tab.close());
  await tab.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}/`);
  const results = await tab.evaluate(([url, body]) => Promise.allSettled([
    fetch(url, { method: "POST", body, mode: "no-cors" }),
    fetch(url, { method: "POST", body, headers: { "Fabric-Page": "1" } }),
  ]).then((all) => all.map((each) => each.status)), [`${site}api/decide`, body]);
  assert.equal(results[1], "rejected");
  const fromLoopback = await page.request.post(`${site}api/decide`, { headers: { "Fabric-Page": "1" }, data: body });
  assert.equal(fromLoopback.status(), 401);
  assert.equal(page.url(), `${site}inbox`);
  await page.reload();
  await shows(region(page, "Approvals of fifty"), "Approve 52 calls");
});

test("fifty approvals take one step, and the run's page follows", async (t) => {
  const watching = await open(t, `${site}run?tenant=wholesale&id=fifty`);
  await shows(verdict(watching), "Replay matches so far");
  await shoot(watching, "waiting");
  const page = await open(t, `${site}inbox#${grant}`);
  const card = region(page, "Approvals of fifty");
  await shows(card, '{ "order": "o101", "cents": 52 }');
  await shoot(page, "inbox");

  await card.getByLabel("Call 51").uncheck();
  await card.getByLabel("Call 52").uncheck();
  await card.getByRole("button", { name: "Approve 50 calls" }).click();
  await shows(card, "You approved 50 calls");
  await card.getByLabel("All", { exact: true }).check();
  await card.getByLabel("Reason").fill("over the limit");
  await card.getByRole("button", { name: "Deny 2 calls" }).click();
  await shows(card, "denied by on-call");

  await shows(region(watching, "Details"), "Outcome", "over the limit");
  assert.equal(new Set(refunds("o101")).size, 50);
  assert.equal(refunds("o101").length, 50);
  await watching.getByLabel("Filter rows").fill("denied");
  assert.equal(await rows(watching).count(), 2);
  await rows(watching).first().click();
  await shows(region(watching, "Details"), /Denied\s*by on-call: over the limit/);
});

test("markup stays text, and hidden characters show", async (t) => {
  const markup = '<img src=x onerror="window.owned=1"><script>window.owned=1</script>';
  const page = await open(t, `${site}#${grant}`);
  const inert = async (): Promise<void> => {
    assert.equal(await page.locator("main img, main script").count(), 0);
    assert.equal(await page.evaluate(() => "owned" in window), false);
    assert.doesNotMatch(await page.locator("body").innerText(), /[\u001b\u202e]/);
  };
  await shows(page.getByRole("row"), `../${markup}`);
  await inert();
  await page.keyboard.press("i");
  await shows(page.locator("pre"), String.raw`"o101\u202e\u200b<img src=x`);
  await inert();
  await page.getByRole("link", { name: markup }).click();
  await page.getByLabel("Reason").fill(markup);
  await shoot(page, "hostile");
  await page.getByRole("button", { name: "Deny 1 call" }).click();
  await shows(region(page, "Details"), "Outcome", markup);
  await shows(region(page, "Logs"), String.raw`${markup} \u001b[2J\u202eevil`);
  await shows(region(page, "Program"), `// </code></pre>${markup}`);
  await page.getByRole("button", { name: "Events" }).click();
  for (let event = Number(await page.getByRole("slider").inputValue()); event > 0; event--) {
    await inert();
    await page.keyboard.press("ArrowLeft");
  }
  await shows(region(page, "Details"), "π.<i>key</i>");
});

test("an export opens offline, and a changed one is caught", async (t) => {
  const live = await open(t, incident);
  const [download] = await Promise.all([live.waitForEvent("download"), live.getByRole("button", { name: "Export" }).click()]);
  const file = join(scratch, download.suggestedFilename());
  await download.saveAs(file);
  const whole = readFileSync(file, "utf8");
  assert.equal(whole, fabric(["export", "ticket-4417-1", "--server", NATS, "--tenant", "retail"]));

  const page = await open(t, await serve(file));
  await shows(verdict(page), "Journal whole", "Replay matches");
  await shows(rows(page), "took over", "shop_refund");
  assert.equal(await page.getByRole("link", { name: "Inbox" }).count(), 0);

  const lines = whole.split("\n");
  const commit = lines.findIndex((line) => line.includes('"cents":8990}'));
  writeFileSync(file, lines.with(commit, lines[commit].replace('"cents":8990}', '"cents":90}')).join("\n"));
  const changed = await open(t, await serve(file));
  await shows(verdict(changed), `Damaged at commit ${commit}`, "Replay diverges");
  await changed.getByRole("button", { name: "Go there" }).last().click();
  await shows(changed.getByRole("main"), /"cents":90.*"cents":8990/);

  writeFileSync(file, whole.replace('"refundedCents":8990', '"refundedCents":90'));
  await shows((await open(t, await serve(file))).locator(".row.unproven"), "shop_refund");

  const { catalog } = JSON.parse(lines[0]);
  writeFileSync(file, whole.replace(catalog, btoa(`${atob(catalog)} `)));
  await shows(verdict(await open(t, await serve(file))), "Damaged at commit 1", "Not verified");
});

test("a data directory's run is decided with no node running, behind a token", async (t) => {
  const where = ["--data", join(scratch, "data")];
  const run = ["run", "-", ...where, "--id", "kettle", "--mcp", SHOP_CONFIG, "--require-approval", "shop_refund", "--json"];
  const program = 'const refund = { order: "o106", cents: 5 };\nawait Promise.all([tools.shop_refund(refund), tools.shop_refund(refund)]);';
  assert.equal(JSON.parse(fabric(run, program)).status, "waiting");
  const page = await open(t, `${await serve(...where, "--http-token", "sesame")}inbox`);
  for (const token of ["wrong", "sesame"]) {
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
    if (token === "wrong") await shows(page.getByRole("alert"), "That token is wrong.");
  }
  await page.getByRole("button", { name: "Approve 2 calls" }).click();
  await shows(page.getByRole("status"), "You approved 2 calls", "The run needs a host", `fabric attach kettle ${where.join(" ")}`);
  assert.equal(JSON.parse(fabric(run, program)).status, "ok");
  assert.equal(refunds("o106").length, 2);
  await page.getByRole("link", { name: "kettle" }).click();
  await shows(rows(page), "same as 1");
});

test("an address beyond loopback is refused without a token", () => {
  const { status, stderr } = spawnSync("fabric", ["ui", "--server", NATS, "--http", "0.0.0.0:0"], { encoding: "utf8", timeout: 30_000 });
  assert.equal(status, 2);
  assert.match(stderr, /needs a token/);
});

test("a long program and a long value are shown in parts", async (t) => {
  const page = await open(t, `${site}run?tenant=wholesale&id=long&event=2`);
  await shows(currentLine(page), /^4501await tools.shop_track/);
  await region(page, "Details").getByRole("button", { name: "Show all 30,015 characters" }).click();
  await shows(region(page, "Details").locator("pre"), 'xEND"');
});

test("a run of 10,000 calls keeps the page small", async (t) => {
  const began = performance.now();
  const page = await open(t, `${site}run?tenant=wholesale&id=ten-thousand`);
  await shows(page.locator(".tabs"), "Calls 10,000");
  const drawn = performance.now();
  await shows(verdict(page), "Replay matches");
  const verified = performance.now();
  await shows(region(page, "Logs"), "10,000 lines", "99990000");

  const steps = await page.getByRole("slider").evaluate((slider: HTMLInputElement) =>
    Array.from({ length: 101 }, (_, step) => {
      const before = performance.now();
      slider.valueAsNumber = 1 + ((step * 7919) % Number(slider.max));
      slider.dispatchEvent(new Event("input"));
      document.body.getBoundingClientRect();
      return performance.now() - before;
    }).sort((a, b) => a - b));
  t.diagnostic(`drawn in ${Math.round(drawn - began)} ms, verified in ${Math.round(verified - began)} ms; a step takes ${steps[50].toFixed(1)} ms (median), ${steps[95].toFixed(1)} ms (p95)`);
  assert.ok((await page.locator("*").count()) < 2500);

  await page.getByRole("listbox").evaluate((list) => (list.scrollTop = list.scrollHeight));
  await rows(page).filter({ hasText: '{"n":9999}' }).click();
  await shows(region(page, "Details"), "Call 10000", "19998");
});
