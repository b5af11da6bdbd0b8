import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator } from "playwright-core";
import { tenant } from "./stage.ts";
import { open, region, shoot, shows } from "./support.ts";

/** Whether an element's first line is in the part of its panel that shows. */
function inView(element: Locator): Promise<boolean> {
  return element.evaluate((shown) => {
    const [{ top }, box] = [shown.getBoundingClientRect(), shown.closest(".scroll, .rows")!.getBoundingClientRect()];
    return top >= box.top && top + 10 < box.bottom;
  });
}

export function liveRun(): void {
  test("a live page says that NATS is away, and follows again once it is back", async (t) => {
    const shop = await tenant("outage", []);
    await shop.submit({ r: "await tools.wait({}); return 42" });
    const page = await open(t, shop.at("run?id=r"));
    await shows(page.getByRole("status"), "Replay matches so far");
    const rests: number[] = [];
    await page.exposeFunction("rested", (ms: number) => rests.push(ms));
    await page.evaluate("{ const set = setTimeout; window.setTimeout = (then, ms) => (rested(ms), set(then, ms)); }");
    await shop.cause("stop-nats");
    const notice = page.getByText("This page may be out of date");
    await notice.waitFor();
    await shoot(page, "outage");
    await shop.cause("start-nats");
    await notice.waitFor({ state: "hidden" });
    await shop.release();
    await shows(region(page, "Details"), "Outcome", "42");
    assert.ok(Math.max(...rests) < 12_000, "the page took the outage for the cost of an answer");
  });

  test("a live page follows the newest call and line, but leaves what the person scrolled to", async (t) => {
    const shop = await tenant("follow");
    const line = "await tools.wait({}); print('step', ++step);\n";
    await shop.submit({ r: `let step = 0;\n${line.repeat(100)}` });
    await shop.release(30);
    const page = await open(t, shop.at("run?id=r"));
    const logs = region(page, "Logs");
    await shows(logs, "step 30");
    await shop.release(30);
    await shows(logs, "step 60");
    for (const newest of [page.locator("#row-60"), page.locator(".line[aria-current]"), logs.getByText("step 60")]) assert.ok(await inView(newest));

    await logs.locator(".scroll").evaluate((body) => (body.scrollTop = 0));
    await shop.release(30);
    await shows(logs, "90 lines");
    assert.ok(await inView(logs.getByText("step 1", { exact: true })));
    await logs.getByRole("button", { name: "Show newer lines" }).click();
    assert.ok(await inView(logs.getByText("step 90")));

    shop.command("purge", "r", "--yes");
    await shows(page.getByRole("alert"), "was purged");
    assert.doesNotMatch(await page.getByRole("main").innerText(), /running/);
  });

  test("a run that threw opens on its error and its line", async (t) => {
    const shop = await tenant("threw");
    await shop.submit({ r: 'for (let i = 0; i < 400; i++) print("line", i);\nprint("x" + "😀".repeat(1500));\nthrow new Error("bad input\\n  at line 2, column 5: oops");' });
    const page = await open(t, shop.at("run?id=r"), { colorScheme: "dark" });
    await shows(region(page, "Program"), "failed at line 3");
    assert.ok(await inView(region(page, "Details").getByText(/^Error \(runtime\): bad input/)));
    assert.doesNotMatch(await region(page, "Logs").innerText(), /\p{Surrogate}|\ufffd/u);
    await shoot(page, "threw");
  });

  test("a megabyte of Japanese or Russian is shown whole", async (t) => {
    const shop = await tenant("megabyte");
    await shop.submit({ r: 'await tools.repeat({ text: "日本語の文章", times: 200000 });\nprint("Русский текст ".repeat(86000) + "конец");' });
    const page = await open(t, shop.at("run?id=r&event=3"));
    await shows(page.getByRole("status"), "Replay matches");
    for (const [panel, chars] of [["Details", 1_200_002], ["Logs", 1_204_005]] as const) {
      const showAll = region(page, panel).getByRole("button", { name: "Show all" });
      await showAll.waitFor();
      const [ms, shown] = await showAll.evaluate((button: HTMLElement) => {
        const [began, body] = [performance.now(), button.parentElement!];
        button.click();
        body.getBoundingClientRect();
        return [performance.now() - began, body.textContent!.length];
      });
      assert.equal(shown, chars);
      t.diagnostic(`${panel} laid out ${chars} characters in ${Math.round(ms)} ms`);
    }
  });
}
