// Starts Sinew's programs and a browser. `cargo test --workspace` has built the programs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const PATIENCE = 30_000;
const root = resolve(import.meta.dirname, "../../../..");

function programPath(name) {
  const path = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug", name);
  assert.ok(existsSync(path), `${path} is missing: run \`cargo test --workspace --no-run\` first`);
  return path;
}

export function launchBrowser() {
  const places = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  assert.ok(executablePath, "there is no chromium on PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

/** Runs a program until the test ends, and gives the address on the first line that it prints. */
export async function start(t, name, args, { stream = "stderr", env } = {}) {
  const child = spawn(programPath(name), args, { env: { ...process.env, ...env } });
  const ended = once(child, "exit");
  const stop = () => {
    child.kill("SIGKILL");
    return ended;
  };
  t.after(stop);
  const [line] = await Promise.race([once(createInterface(child[stream]), "line"), ended]);
  const url = String(line).match(/http:\S+/)?.[0];
  assert.ok(url, `${name} printed no address: ${line}`);
  const call = async (method, params) => {
    const response = await fetch(url, { method: "POST", body: JSON.stringify({ id: 1, method, params }) });
    const { result, error } = await response.json();
    assert.equal(error, undefined);
    return result;
  };
  return { url, child, stop, call };
}

/** Opens a page. The test fails if it throws, breaks its content policy or asks anyone else for anything. */
export async function open(t, browser, url) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 810 } });
  page.setDefaultTimeout(PATIENCE);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
  page.on(
    "request",
    (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()),
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await page.locator("main > *").waitFor();
  return page;
}

/** Waits for `read` to give what is expected. */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + PATIENCE; ; await new Promise((wake) => setTimeout(wake, 30))) {
    const actual = await read();
    try {
      return assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** With SCREENSHOTS set to a folder, pictures the page there in both themes. */
export async function picture(page, name) {
  for (const colorScheme of process.env.SCREENSHOTS ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.waitForTimeout(400);
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`) });
  }
}
