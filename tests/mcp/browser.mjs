// A person at a browser: opens the address, clicks Allow, and writes the last page's text to the file in PAGE_TEXT.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
let text;
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(process.argv[2]);
  await page.getByRole("button", { name: "Allow" }).click();
  await page.waitForURL(/\/callback\?/);
  text = await page.innerText("body");
} catch (error) {
  text = String(error);
}
await browser.close();
writeFileSync(process.env.PAGE_TEXT, text);
