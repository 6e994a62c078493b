// The page in a real browser, against running programs.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { eventually, launchBrowser, open, picture, start } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

const SKIRMISH = "examples/skirmish";
const KESTREL = "fleets.red.Kestrel";

const button = (page, name) => page.getByRole("button", { name, exact: true });
const field = (page, name) => page.getByLabel(name, { exact: true }).and(page.locator("input, select"));
const selected = (page) => page.locator(".row[aria-selected=true]");
const view = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();

async function type(page, name, text) {
  await field(page, name).fill(text);
  await page.keyboard.press("Enter");
}

async function component(program, entity, name) {
  return (await program.call("world.get_components", { entity, components: [name] })).components[name];
}

test("a query is completed, corrected and explained, by keyboard, and kept in the address", async (t) => {
  const page = await open(t, browser, (await start(t, SKIRMISH, ["0"])).url);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.emulateMedia({ colorScheme: "dark" });
  await eventually(background, "rgb(15, 17, 21)");
  await page.keyboard.press("t");
  await eventually(background, "rgb(245, 246, 248)");
  await page.keyboard.press("t");

  await page.keyboard.press("/");
  await page.locator("#query:focus").pressSequentially("Cannon.da");
  await page.getByRole("option", { name: "Cannon.damage" }).waitFor();
  await picture(page, "completion");
  await page.keyboard.press("Tab");
  await page.keyboard.type(" > 9, Hul1");
  await button(page, "Use Hull").waitFor();
  await eventually(() => page.locator(".underline u").textContent(), "Hul1");
  await picture(page, "mistake");
  await button(page, "Use Hull").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
  await button(page, "2 matches").waitFor();
  await page.getByRole("tree", { name: "Matches" }).press("End");
  await page.getByText("Matches the query").waitFor();
  await eventually(() => page.url().includes("entity="), true);

  await page.reload();
  await selected(page).getByText("Bonito").waitFor();
  assert.equal(await field(page, "Query").inputValue(), "Cannon.damage > 9, Hull");
  await button(page, "Why not…").click();
  await page.getByRole("treeitem", { name: "Bonito" }).waitFor();
  for (const key of ["ArrowUp", "ArrowUp"]) await page.getByRole("tree").press(key);
  await page.getByText("its Cannon.damage is 9").waitFor();
  await picture(page, "why-not");
  for (const key of ["ArrowLeft", "ArrowLeft"]) await page.getByRole("tree").press(key);
  await page.getByRole("treeitem", { name: "Bonito" }).waitFor({ state: "detached" });
});

test("each control edits its field, and edits are undone", async (t) => {
  const game = await start(t, SKIRMISH, ["0"]);
  await game.call("sinew.pause");
  const page = await open(
    t,
    browser,
    `${game.url}#entity=${(await game.call("sinew.entity", { entity: KESTREL })).entity}`,
  );
  const holds = (name, part, expected) =>
    eventually(async () => part(await component(game, KESTREL, name)), expected);

  await type(page, "Cannon.damage", "300");
  await page.getByRole("alert").getByText("300").waitFor();
  await type(page, "Cannon.damage", "40");
  await page.keyboard.press("ArrowUp");
  await holds("Cannon", (cannon) => cannon.damage, 41);
  await field(page, "Cannon.is_armed").click();
  await holds("Cannon", (cannon) => cannon.is_armed, false);
  await field(page, "Order").selectOption("Hold");
  await holds("Order", (order) => order, "Hold");
  await type(page, "Crew.captain", "3v1");
  await holds("Crew", (crew) => crew.captain, { $text: "3v1" });
  await button(page, "Take out Crew.cargo.0").click();
  await holds("Crew", (crew) => crew.cargo, ["biscuit"]);
  await type(page, "Crew.rival", "Frigate");
  await holds("Crew", (crew) => crew.rival, "0v1");
  await type(page, "Position.x", "1.1");
  await page.keyboard.press("ArrowDown");
  await holds("Position", (position) => position.x, 0.1);
  // As a float, this would round.
  await field(page, "Crew.serial").press("ArrowDown");
  await eventually(
    async () => (await game.call("sinew.query", { text: "Crew.serial == 18446744073709551614" })).total,
    2,
  );

  await button(page, "Remove Hull").click();
  await holds("Hull", (hull) => hull, undefined);
  await button(page, "Remove Hull").waitFor({ state: "detached" });
  await button(page, "Add component").click();
  await page.getByRole("dialog").getByLabel("Type").selectOption("Hull");
  await picture(page, "add");
  await button(page, "Add").click();
  await holds("Hull", (hull) => hull, { now: 0, max: 0 });
  await button(page, "Add link").click();
  await page.getByRole("dialog").getByLabel("Target", { exact: true }).fill("Frigate");
  await button(page, "Add").click();
  await button(page, "Unlink Targets 0v1").click();
  await button(page, "Unlink Targets 0v1").waitFor({ state: "detached" });

  await button(page, "Despawn").click();
  await page.getByText("is not alive in this frame").waitFor();
  await page.keyboard.press("u");
  await eventually(() => field(page, "Cannon.damage").inputValue(), "41");
  await button(page, "Spawn").click();
  await page.getByText("0 components").waitFor();
  await type(page, "Name", "<img src=x onerror=fail()>");
  await selected(page).getByText("<img src=x onerror=fail()>").waitFor();
  assert.equal(await page.locator("img").count(), 0);

  await view(page, "Resources");
  await type(page, "Battle.rescues", "7");
  await eventually(
    async () => (await game.call("world.get_resources", { resource: "Battle" })).value.rescues,
    7,
  );
  await picture(page, "resources");
});

test("a breakpoint and blame find the system behind a bad value, and the game is rewound", async (t) => {
  const game = await start(t, SKIRMISH, ["0"]);
  const page = await open(t, browser, game.url);
  await button(page, "Blame").click();
  await field(page, "Query").fill("Hull.now > 100");
  await button(page, "Pause on match").click();
  await page.getByRole("alert").getByText("repair", { exact: true }).waitFor();
  await page.getByRole("alert").getByRole("link").first().click();
  await field(page, "Hull.now").focus();
  await page.getByLabel("Hull.now over time").waitFor();
  await eventually(() => page.locator(".writes li strong").first().textContent(), "repair");
  await button(page, "Clear the query").click();
  await picture(page, "blame");

  await view(page, "Graph");
  await page.getByLabel("Relations").getByRole("link", { name: "Frigate" }).first().waitFor();
  await picture(page, "graph");
  await view(page, "Storage");
  await page.getByLabel("Tables").getByText("Asteroid").waitFor();
  await picture(page, "storage");
  await view(page, "Timeline");
  await page.getByLabel("What changed").getByText("Hull.now").first().waitFor();
  await picture(page, "timeline");

  const { frame } = await game.call("sinew.status");
  const then = await game.call("world.query", { data: { option: "all" }, frame: frame - 2 });
  await field(page, "Frame").fill(String(frame - 2));
  await button(page, "Rewind to here").click();
  await button(page, "Rewind").click();
  await eventually(() => game.call("world.query", { data: { option: "all" } }), then);

  await view(page, "Schedule");
  await button(page, "Step a system").click();
  await page.getByRole("row", { name: "fire next" }).waitFor();
  await button(page, "Step a frame").click();
  await eventually(() => page.locator(".now").textContent(), `frame ${frame - 1}`);
  await game.call("sinew.remove_breakpoint", { text: "Hull.now > 100" });
  await field(page, "Run sail").click();
  await button(page, "Resume").click();
  await page.getByLabel("Time of each system").getByText("repair").waitFor();
  assert.equal((await game.call("sinew.schedule")).phases[0].systems[0].is_on, false);
  await picture(page, "schedule");
});

test("the roguelike is followed as it is played, and a turn is stepped from the page", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "sinew-page-"));
  const game = await start(t, "sinew-roguelike", [
    "--seed",
    "1",
    "--save",
    join(folder, "save.json"),
    "--inspect",
    "0",
  ]);
  t.after(() => rmSync(folder, { recursive: true }));
  const page = await open(t, browser, `${game.url}#query=Player`);
  await page.getByRole("treeitem").first().click();
  const { frame } = await game.call("sinew.status");
  await type(page, "Health.hp", "42");
  await eventually(
    async () => (await game.call("sinew.query", { text: "Player, Health.hp == 42" })).total,
    1,
  );
  await button(page, "Blame").click();
  assert.equal((await game.call("sinew.status")).frame, frame, "an edit is no frame");
  game.child.stdin.write(" ");
  await eventually(() => page.locator(".now").textContent(), `frame ${frame + 1}`);
  await page.keyboard.press("n");
  await eventually(() => page.locator(".now").textContent(), `frame ${frame + 2}`);
  await button(page, "Clear the query").click();
  await picture(page, "roguelike");
  await view(page, "Schedule");
  await page.getByLabel("Time of each system").waitFor();
  await picture(page, "roguelike-schedule");
});

test("it says when the program has gone, and finds it again", async (t) => {
  const env = { SINEW_REMOTE_TOKEN: "the-same-every-time" };
  const first = await start(t, SKIRMISH, ["0"], { env });
  const [page, port] = [await open(t, browser, first.url), new URL(first.url).port];
  await first.stop();
  await page.getByText("The program has gone").waitFor();
  await picture(page, "gone");
  const stranger = await start(t, SKIRMISH, [port]);
  await page.getByText("with another token").waitFor();
  await stranger.stop();
  await start(t, SKIRMISH, [port, "88"], { env });
  await page.getByText("100 entities").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("of a million entities, only the rows in sight are drawn", async (t) => {
  const game = await start(t, SKIRMISH, ["0", "1000000"]);
  const page = await open(t, browser, game.url);
  await page.getByRole("treeitem", { name: "Frigate" }).click();
  await page.keyboard.press("End");
  await selected(page).getByText("1000011v1").waitFor();
  const [row, list] = [await selected(page).boundingBox(), await page.getByRole("tree").boundingBox()];
  assert.ok(Math.abs(row.y + row.height - list.y - list.height) < 3, "the last row is at the bottom");
  assert.ok((await page.getByRole("treeitem").count()) < 100);
  await field(page, "Query").fill("Asteroid");
  await button(page, "1,000,000 matches").waitFor();
});

test("two saves are shown side by side, with why they differ", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "sinew-page-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const ours = join(import.meta.dirname, "../../../sinew-inspect/tests/fixtures/start.json");
  const theirs = join(folder, "theirs.json");
  writeFileSync(theirs, readFileSync(ours, "utf8").replace(/"hp": 80\b/, '"hp": 79'));
  const { url } = await start(t, "sinew-inspect", ["serve", ours, theirs, "--port", "0"], {
    stream: "stdout",
  });
  const page = await open(t, browser, url);
  await view(page, "Compare");
  await page.getByRole("button", { name: "Health.hp is 80 here and 79 there" }).waitFor();
  await eventually(() => page.locator(".marked .value").allTextContents(), ["80", "79"]);
  assert.equal(await button(page, "Pause").count(), 0);
  await picture(page, "compare");
});

/** Has `answer` stand in for the server on one method, where it gives something. */
function intercept(page, method, answer) {
  return page.route("**/", async (route) => {
    const request = route.request().postDataJSON();
    const json = request?.method === method && (await answer(request.params));
    return json ? route.fulfill({ json }) : route.fallback();
  });
}

test("a control goes on from its last edit, however late the sheet shows it", async (t) => {
  const game = await start(t, SKIRMISH, ["0"]);
  await game.call("sinew.pause");
  const { entity } = await game.call("sinew.entity", { entity: KESTREL });
  const page = await open(t, browser, `${game.url}#entity=${entity}`);
  await field(page, "Cannon.damage").waitFor();
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  let beats = 0;
  await intercept(page, "sinew.entity", () => released);
  await intercept(page, "sinew.status", () => void beats++);
  /** Waits for the program to have the value, and then for the page to draw the old sheet again. */
  const arrives = async (name, part, expected) => {
    await eventually(async () => part(await component(game, KESTREL, name)), expected);
    beats = 0;
    await eventually(() => beats > 2, true);
  };

  await type(page, "Cannon.damage", "40");
  await arrives("Cannon", (cannon) => cannon.damage, 40);
  for (let presses = 0; presses < 5; presses++) await page.keyboard.press("ArrowUp");
  await arrives("Cannon", (cannon) => cannon.damage, 45);
  for (const isArmed of [false, true]) {
    await field(page, "Cannon.is_armed").click();
    await arrives("Cannon", (cannon) => cannon.is_armed, isArmed);
  }
  await field(page, "Order").selectOption("Hold");
  await arrives("Order", (order) => order, "Hold");
  assert.equal(await field(page, "Order").inputValue(), "Hold");
  await field(page, "Cannon.damage").press("ArrowUp");
  await arrives("Cannon", (cannon) => cannon.damage, 46);

  // Once the sheet has caught up, the box follows the program again.
  release();
  await game.call("world.mutate_components", { entity, component: "Cannon", path: "damage", value: 9 });
  await eventually(() => field(page, "Cannon.damage").inputValue(), "9");
});

test("arrow keys keep a number's digits, and a sheet shows an error that comes later", async (t) => {
  const game = await start(t, SKIRMISH, ["0"]);
  await game.call("sinew.pause");
  const { entity } = await game.call("sinew.entity", { entity: KESTREL });
  const page = await open(t, browser, `${game.url}#entity=${entity}`);
  let sent;
  await intercept(page, "sinew.set_field", ({ text }) => {
    sent = text;
  });
  await field(page, "Position.x").fill("1234567.123456789");
  await page.keyboard.press("ArrowUp");
  await eventually(() => sent, "1234568.123456789");

  let error = { code: -32002, message: "the sheet is refused" };
  await intercept(page, "sinew.entity", () => error && { error });
  await page.getByRole("alert").getByText("sheet is refused").waitFor();
  error = undefined;
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("a thinned plot of files is asked for until it is whole", async (t) => {
  const saves = ["start.json", "later.sav"].map((name) =>
    join(import.meta.dirname, "../../../sinew-inspect/tests/fixtures", name),
  );
  const { url } = await start(t, "sinew-inspect", ["serve", ...saves, "--port", "0"], { stream: "stdout" });
  const page = await open(t, browser, url);
  const frames = [];
  await intercept(page, "sinew.plot", () => {
    frames.push(frames.length);
    return { result: { frames, values: frames, is_whole: frames.length === 4 } };
  });
  await view(page, "Timeline");
  await eventually(() => frames.length, 4);
  await page.getByLabel("entities over time").waitFor();
});
