// Chromium, the people who use it, and what no page may do in front of them.

import assert from "node:assert/strict";
import { join } from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });

/** @type {string[]} What no page may do: throw, break its policy, open an alert, ask another host or fail axe. */
const faults = [];

const LOOKS = /** @type {const} */ ([["narrow", "light", 375], ["dark", "dark", 1280], ["light", "light", 1280]]);
/** The first button that a phone shows partly or not at all, which a table that scrolls sideways would hide. */
const BUTTON_OFF_SCREEN = `[...document.querySelectorAll("button, .button, .top a")]
  .find((button) => button.getBoundingClientRect().right > innerWidth)?.textContent`;

/**
 * Someone with a browser of their own.
 * @param {string} baseURL
 * @param {{ javaScriptEnabled?: boolean, provider?: string, storageState?: any }} [options]
 */
export async function visitor(baseURL, { provider = baseURL, ...options } = {}) {
  const page = await browser.newPage({ baseURL, viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(Number(process.env.LURCHER_PATIENCE_MS ?? 120_000));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => [baseURL, provider].some((site) => request.url().startsWith(site)) || faults.push(`fetched ${request.url()}`));
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") faults.push(`alert ${dialog.message()}`);
    dialog.accept();
  });
  return {
    page,
    /** @param {string} name */
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    /** @param {string} name */
    follow: (name) => page.getByRole("link", { name, exact: true }).first().click(),
    /** @param {string} words */
    see: (words) => page.locator("main").getByText(words).filter({ visible: true }).first().waitFor(),
    /** @param {string} name */
    inspect: (name) => inspect(page, name),
  };
}

/**
 * Checks the page in light, in dark and on a phone.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
async function inspect(page, name) {
  await page.waitForLoadState();
  assert.equal(await page.locator(".planted").count(), 0, `${name} took text for HTML`);
  await page.evaluate(axe.source);
  for (const [look, colorScheme, width] of LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const screenshots = process.env.LURCHER_SCREENSHOTS;
    if (screenshots) await page.screenshot({ path: join(screenshots, `${name}-${look}.png`), fullPage: true });
    if (look === "narrow") {
      if (Number(await page.evaluate("document.documentElement.scrollWidth")) > width) faults.push(`${name} is too wide`);
      const hidden = await page.evaluate(BUTTON_OFF_SCREEN);
      if (hidden) faults.push(`${name} has "${hidden}" off a phone's screen`);
      continue;
    }
    const runOnly = look === "dark" ? ["color-contrast"] : ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
    const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate(`axe.run(${JSON.stringify({ runOnly, preload: false })})`));
    faults.push(...violations.map(({ id, nodes }) => `${name}, ${look}: ${id} at ${nodes[0].html}`));
  }
}

/**
 * Takes the steps in order, as each goes on from where the one before it ended.
 * @param {import("node:test").TestContext} context
 * @param {[string, () => Promise<void>][]} steps
 * @param {() => string} log
 */
export async function walk(context, steps, log) {
  for (const [name, step] of steps) {
    await step().catch((error) => {
      const addresses = browser.contexts().flatMap((it) => it.pages()).map((page) => page.url());
      context.diagnostic(`failed at ${addresses.join(", ")}: ${name}\n${faults.join("\n")}\n${log()}`);
      throw error;
    });
    context.diagnostic(name);
  }
  assert.deepEqual(faults, []);
}
