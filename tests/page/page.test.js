// Tests the page of `inspect --format html` in Chromium. Needs chromium and nvdisasm on PATH, and `cargo build`.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
const linter = process.env.LINTER ?? join(root, "target/debug/lineinfo-lint");
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const scratch = mkdtempSync(join(tmpdir(), "page"));
const MARKUP = "</script><img src=x onerror=ran=1><b>";
const problems = [];

after(() => browser.close().finally(() => rmSync(scratch, { recursive: true })));
afterEach(() => assert.deepEqual(problems.splice(0), []));

async function open(binary, name, { prepare, env, ...options } = {}) {
  const cwd = mkdtempSync(join(scratch, "case"));
  cpSync(join(root, "tests/fixtures/page"), cwd, { recursive: true });
  const cubin = gunzipSync(readFileSync(join(cwd, "odd.cubin.gz"))).toString("latin1");
  writeFileSync(join(cwd, "odd.cubin"), cubin.replaceAll("name_that_is_replaced_by_markup_00000", MARKUP), "latin1");
  prepare?.(cwd);
  const words = ["inspect", binary, "--lines", name, "--source-map", "/tmp/page=.", "--format", "html"];
  const run = spawnSync(linter, words, { cwd, env, maxBuffer: 1 << 28 });
  assert.equal(run.status, 0, String(run.stderr));
  writeFileSync(join(cwd, "page.html"), run.stdout);
  const page = await browser.newPage(options);
  const url = pathToFileURL(join(cwd, "page.html")).href;
  page.on("pageerror", (error) => problems.push(error));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  return page;
}

function grow(options) {
  const reports = join(root, "tests/fixtures/reports");
  const inputs = [join(reports, "pair.ncu-rep"), join(reports, "donors/same.cubin")];
  const map = `/tmp/lineinfo-pair=${join(reports, "src")}`;
  const words = ["repair", ...inputs, "--source-map", map, "--output", "pair.ncu-rep"];
  const prepare = (cwd) => execFileSync(linter, words, { cwd, stdio: "pipe" });
  return open("pair.ncu-rep", "grow", { prepare, ...options });
}

async function blend(options) {
  const page = await open("blend.fatbin", "blend<float>", options);
  await page.selectOption("#arch", "sm_90");
  return page;
}

const texts = (page, selector) => page.locator(selector).allTextContents();

const CURRENT = "[aria-selected=true]";
const DOUBLE = "void blend<double>(double*, double const*, double, int)";

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  return page.textContent("#chosen");
}

async function follow(page, name) {
  await page.getByRole("link", { name, exact: true }).first().click();
  await page.locator("#chosen", { hasText: name }).waitFor();
}

/** The menus, the code and the choice, which must always agree. */
function snapshot(page) {
  return page.evaluate(() => ({
    menus: [...document.querySelectorAll("select")].map((menu) => menu.value),
    marks: [...document.querySelectorAll(".marked, .inlined, [aria-selected]")].map((row) => row.id),
    texts: ["source", "code", "choice"].map((id) => document.getElementById(id).textContent),
  }));
}

/** Copies the selection and pastes it, as a user would. */
async function copied(page) {
  await page.keyboard.press("Control+c");
  await page.evaluate(() => {
    window.pasted = new Promise((resolve) => {
      document.addEventListener("paste", (event) => resolve(event.clipboardData.getData("text")), { once: true });
    });
  });
  await page.keyboard.press("Control+v");
  return page.evaluate(() => window.pasted);
}

async function assertInView(page, pane, selector) {
  const outer = await page.locator(pane).boundingBox();
  const inner = await page.locator(`${pane} ${selector}`).first().boundingBox();
  assert.ok(inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height + 1);
}

test("a source line marks its own instructions and those inlined at it", async () => {
  const page = await blend();
  await page.click("#source-6");
  assert.deepEqual(await texts(page, "#code .marked .address"), [
    "0080",
    "0090",
    "00b0",
    "00c0",
    "00d0",
    "00e0",
    "00f0",
  ]);
  assert.deepEqual(await texts(page, "#code .inlined .address"), ["00a0", "0100", "0110"]);
  assert.deepEqual(await texts(page, "#source .marked .count"), ["7 +3"]);
  const count = await page.locator("#code .row").count();
  assert.equal(await page.textContent("#facts"), `blend.fatbin · 10 registers · ${count} instructions`);
});

test("an instruction opens its file, and its chain of callers stays while it is followed", async () => {
  const page = await blend();
  await page.click("#code-17");
  assert.match(await page.textContent("#code-17"), /FFMA/);
  assert.deepEqual(await texts(page, "#source .marked .text"), ["  return a + (b - a) * weight;"]);
  const chain = await page.textContent("#chain");
  assert.match(chain, /^0110: blend.cu:7 → mix.cuh:2 \(float mix<float>.*\)$/);
  await follow(page, "blend.cu:7");
  assert.deepEqual(await texts(page, "#source .marked .number"), ["7"]);
  assert.equal(await page.textContent("#chain"), chain);
  await follow(page, "mix.cuh:2");
  assert.equal(await page.textContent("#chain"), chain);
});

test("the keys work at once, and after a menu", async () => {
  const page = await open("blend.fatbin", "blend<float>");
  assert.match(await press(page, "n"), /^blend.cu:3:/);
  await page.focus("#arch");
  await page.selectOption("#arch", "sm_90");
  assert.equal(await press(page, "ArrowDown"), "blend.cu:4: 4 instructions");
  assert.match(await press(page, "j", "j"), /^blend.cu:7:/);
  assert.match(await press(page, "k"), /^blend.cu:5:/);
  await press(page, "s", "ArrowUp");
  assert.equal(await page.textContent("#chain"), "0040: blend.cu:4");
  await press(page, "End");
  assert.equal(await page.textContent("#chain"), `${(await texts(page, "#code .address")).at(-1)}: blend.cu:9`);
  assert.equal(await press(page, "s", "ArrowUp"), "blend.cu:8: 2 instructions");
});

test("N and P walk through all instructions of a line, inlined ones too", async () => {
  const page = await blend();
  await page.click("#source-6");
  const visited = [];
  for (const key of "nnnnnnnnnnpp") {
    assert.match(await press(page, key), /^blend.cu:7:/);
    visited.push(await page.textContent(`#code ${CURRENT} .address`));
  }
  assert.equal(visited.join(" "), "0090 00a0 00b0 00c0 00d0 00e0 00f0 0100 0110 0080 0110 0100");
});

test("a line stays chosen when the architecture changes", async () => {
  const page = await blend({ viewport: { width: 1000, height: 320 } });
  await page.click("#source-7");
  await page.selectOption("#arch", "sm_80");
  assert.deepEqual(await texts(page, "#source .marked .number"), ["8"]);
  await assertInView(page, "#code", ".marked");
});

test("a reload and a link give the same view", async () => {
  const page = await open("blend.fatbin", "blend");
  await page.selectOption("#kernel", DOUBLE);
  await page.selectOption("#arch", "sm_90");
  await page.selectOption("#file", "/tmp/page/mix.cuh");
  await press(page, "j", "n");
  const [url, before] = [page.url(), await snapshot(page)];
  assert.match(url, /#kernel=_Z5blendId\w+&arch=sm_90&file=\/tmp\/page\/mix.cuh&line=2&at=\w{4}$/);
  await page.reload();
  assert.deepEqual(await snapshot(page), before);
  const other = await browser.newPage();
  await other.goto(url);
  assert.deepEqual(await snapshot(other), before);
});

test("an address that names nothing on the page gives the first view", async () => {
  const page = await open("blend.fatbin", "blend");
  const first = await snapshot(page);
  await page.goto(`${page.url()}#kernel=gone&arch=sm_1&file=%&line=x`);
  await page.reload();
  assert.deepEqual(await snapshot(page), first);
});

test("Back and Forward keep the menus and the code together", async () => {
  const page = await open("blend.fatbin", "blend");
  const views = [await snapshot(page)];
  const steps = [
    () => page.selectOption("#kernel", { index: 1 }),
    () => page.selectOption("#arch", "sm_90"),
    () => page.click("#source-6"),
    () => page.selectOption("#file", "/tmp/page/mix.cuh"),
  ];
  for (const step of steps) {
    await step();
    views.push(await snapshot(page));
  }
  // Coming back from another page is when a browser restores forms.
  await page.goto("about:blank");
  for (const view of views.toReversed()) {
    await page.goBack();
    assert.deepEqual(await snapshot(page), view);
  }
  for (const view of views.slice(1)) {
    await page.goForward();
    assert.deepEqual(await snapshot(page), view);
  }
});

test("copied code is whole lines and nothing else", async () => {
  const page = await blend();
  const file = readFileSync(join(root, "tests/fixtures/page/blend.cu"), "utf8");
  await press(page, "Control+a");
  assert.equal(await copied(page), file);
  await page.dblclick("#source-5 .text", { position: { x: 55, y: 10 } });
  assert.equal(await copied(page), "return");
  await page.click("#source-7 .text", { clickCount: 3 });
  assert.equal((await copied(page)).trimEnd(), file.split("\n")[7]);
  const { x, y, width } = await page.locator("#source-4 .text").boundingBox();
  await page.mouse.move(x + 40, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + width, y + 50, { steps: 5 });
  await page.mouse.up();
  assert.equal(await copied(page), `${file.split("\n").slice(4, 7).join("\n")}\n`);
});

test("line numbers stay in view when the code scrolls sideways, and no cell is cut off", async () => {
  const page = await grow({ viewport: { width: 820, height: 600 } });
  const cells = ["#source-24 .number", "#code-1 .address", "#code-1 .place"];
  const boxes = () => Promise.all(cells.map((cell) => page.locator(cell).boundingBox()));
  const before = await boxes();
  for (const pane of ["#source", "#code"]) {
    await page.waitForFunction((node) => node.scrollWidth > node.clientWidth, await page.$(pane));
    await page.locator(pane).evaluate((node) => node.scrollBy(1000, 0));
  }
  assert.deepEqual(await boxes(), before);
  const cut = (nodes) => nodes.filter((node) => node.scrollWidth > node.clientWidth).length;
  assert.equal(await page.locator(".pane span").evaluateAll(cut), 0);
});

test("a report starts with its hottest lines, and gives each line its numbers and bars", async () => {
  const page = await grow();
  const numbers = (line) => texts(page, `#source-${line - 1} .bar`);
  const share = (cell) => page.locator(cell).evaluate((node) => parseFloat(node.style.getPropertyValue("--share")));
  assert.equal((await texts(page, "#hottest a")).join(" "), "pair.cu:25 pair.cu:23 pair.cu:24 pair.cu:27 pair.cu:26");
  assert.deepEqual(await texts(page, "#hottest .bar"), ["1,499", "9", "6", "2", "1"]);
  await follow(page, "pair.cu:25");
  await assertInView(page, "#source", ".marked");
  assert.deepEqual(await numbers(25), ["1,499", "763,008"]);
  assert.deepEqual(await numbers(24), ["6", "640"]);
  assert.deepEqual(await numbers(22), []);
  assert.equal(await share("#source-24 .samples"), 100);
  assert.ok((await share("#source-23 .samples")) < 1);
  await page.selectOption("#file", { label: "power.h" });
  assert.deepEqual(await texts(page, "#source .samples.repeated"), ["179", "1,320"]);
});

test("a range's numbers are not given to its instructions", async () => {
  const page = await grow();
  await page.click("#code-26");
  assert.match(
    await page.textContent("#chain"),
    /range 0190-0290 \(16 instructions\): 1,158 samples, 638,976 executed$/,
  );
  assert.equal(await page.locator("#code .bar").count(), 0);
});

test("other inputs have no measures", async () => {
  const page = await blend();
  assert.equal(await page.locator(".samples, .executed, #hottest *").count(), 0);
});

test("the kernel, architecture and file can be chosen", async () => {
  const page = await open("blend.fatbin", "blend");
  assert.deepEqual(await texts(page, "#arch option"), ["sm_80", "sm_90"]);
  await page.selectOption("#kernel", DOUBLE);
  await page.selectOption("#file", "/tmp/page/mix.cuh");
  await page.click("#source-1");
  assert.match((await texts(page, "#code .marked .text")).join(), /DFMA/);
});

test("without nvdisasm, address ranges stand for the instructions", async () => {
  const page = await blend({ env: { PATH: "" } });
  await page.click("#source-6");
  assert.deepEqual(await texts(page, "#code .marked .address"), ["0080-00a0", "00b0-0100"]);
  assert.deepEqual(await texts(page, "#source .marked .count"), ["7 +3"]);
  assert.match(await page.textContent("#code-state"), /nvdisasm/);
});

test("a source that is missing or changed is named as such, and not shown", async () => {
  const prepare = (folder) => {
    rmSync(join(folder, "mix.cuh"));
    appendFileSync(join(folder, "blend.cu"), "\n");
  };
  const page = await blend({ prepare });
  assert.match(await page.textContent("#source-state"), /changed/);
  assert.equal((await texts(page, "#source .row .text")).join(""), "");
  await page.click("#code-17");
  assert.match(await page.textContent("#source-state"), /not found/);
  assert.deepEqual(await texts(page, "#source .marked .number"), ["2"]);
});

test("instructions with no line are shown as such", async () => {
  const page = await open(join(root, "tests/fixtures/bin/cuda13.0-plain.cubin"), "saxpy");
  assert.match(await page.textContent("#source-state"), /no line information/);
  await page.click("#code-0");
  assert.equal(await page.textContent("#code-0 .place"), "no line");
  assert.match(await page.textContent("#chain"), /no line/);
});

test("markup in a source and in a kernel's name stays text", async () => {
  const page = await open("odd.cubin", MARKUP);
  assert.deepEqual(await texts(page, "#kernel option"), [MARKUP]);
  assert.equal(await page.title(), `${MARKUP}: source and SASS`);
  assert.match(await page.textContent("#source-2"), /<\/script><img src=x onerror="window.ran = true"><!--$/);
  assert.equal(await page.locator("img, b").count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("a kernel of 20,000 instructions scrolls to its partners, and a click builds no rows", async () => {
  const page = await open("odd.cubin", "unrolled");
  assert.match(await page.textContent("#facts"), / 200\d\d instructions/);
  const first = await page.$("#code-0");
  await page.click("#source-10");
  assert.match(await page.textContent("#code .marked"), /STG/);
  await assertInView(page, "#code", ".marked");
  await page.click("#source-9");
  assert.equal(await page.textContent("#chosen"), "odd.cu:10: 10000 instructions");
  await assertInView(page, "#code", CURRENT);
  assert.ok(await first.evaluate((row) => row.isConnected));
});

test("search and copying reach rows that were never in view", async () => {
  const page = await open("odd.cubin", "unrolled");
  await press(page, "s", "Control+a");
  const lines = (await copied(page)).trimEnd().split("\n");
  assert.ok(lines.length > 20000);
  assert.deepEqual(lines, await page.$$eval("#code .row .text", (cells) => cells.map((cell) => cell.textContent)));
  const found = await page.evaluate(() => {
    getSelection().removeAllRanges();
    return window.find("STG", true) && getSelection().anchorNode.textContent;
  });
  assert.match(found, /^STG/);
});

test("the compiler's own function is named, with or without instructions", async () => {
  for (const env of [undefined, { PATH: "" }]) {
    const page = await open(join(root, "tests/fixtures/crashes/lines/kinds.cubin"), "divide", { env });
    await page.locator("#code .row", { hasText: "compiler's own" }).first().click();
    assert.match(await page.textContent("#choice"), /the compiler's own __cuda_sm20_div_rn_f64_full/);
    assert.doesNotMatch(await page.textContent("#facts"), /no line/);
  }
});

test("the compiler's own function is ranked among the hottest lines", async () => {
  const division = "__cuda_sm20_div_rn_f64_full";
  const page = await open(join(root, "tests/fixtures/reports/quotient.ncu-rep"), "quotient");
  assert.deepEqual(await texts(page, "#hottest a"), [division, "quotient.cu:3", "quotient.cu:2", "quotient.cu:4"]);
  // Nsight Compute counts the function toward the closing brace, and shows 102 there.
  assert.deepEqual(await texts(page, "#hottest .bar"), ["100", "54", "2", "2"]);
  await page.getByRole("link", { name: division }).click();
  await page.locator("#choice", { hasText: `01d0: the compiler's own ${division} · 100 executed` }).waitFor();
});

test("a narrow window stacks the two sides, and a dark theme is followed", async () => {
  const page = await blend({ viewport: { width: 380, height: 640 }, colorScheme: "dark" });
  const [source, code] = [await page.locator("#source").boundingBox(), await page.locator("#code").boundingBox()];
  assert.ok(code.y >= source.y + source.height && code.height > 100);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(20, 23, 27)");
  await page.click("#source-7");
  await assertInView(page, "#code", ".marked");
});
