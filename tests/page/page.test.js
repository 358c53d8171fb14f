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

async function blend(options) {
  const page = await open("blend.fatbin", "blend<float>", options);
  await page.selectOption("#arch", "sm_90");
  return page;
}

const texts = (page, selector) => page.locator(selector).allTextContents();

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
  assert.match(await page.textContent("#facts"), /10 registers · 22 instructions/);
});

test("an instruction opens its file, and links to its caller", async () => {
  const page = await blend();
  await page.click("#code-17");
  assert.match(await page.textContent("#code-17"), /FFMA/);
  assert.deepEqual(await texts(page, "#source .marked .text"), ["  return a + (b - a) * weight;"]);
  assert.match(await page.textContent("#chosen"), /^0110: mix.cuh:2 \(float mix<float>.*\), inlined at blend.cu:7$/);
  await page.getByRole("button", { name: "blend.cu:7" }).click();
  assert.deepEqual(await texts(page, "#source .marked .number"), ["7"]);
});

test("the keyboard alone chooses on both sides", async () => {
  const page = await blend();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return page.textContent("#chosen");
  };
  assert.equal(await press("Tab", "Tab", "Tab", "Tab", "n"), "blend.cu:3: 1 instruction");
  assert.equal(await press("ArrowDown"), "blend.cu:4: 4 instructions");
  assert.equal(await press("Tab", "n"), "0020: blend.cu:4");
  assert.equal(await press("End"), "0150: blend.cu:9");
  assert.equal(await press("Shift+Tab", "p"), "blend.cu:8: 2 instructions");
});

test("the kernel, architecture and file can be chosen", async () => {
  const page = await open("blend.fatbin", "blend");
  assert.deepEqual(await texts(page, "#arch option"), ["sm_80", "sm_90"]);
  await page.selectOption("#kernel", "void blend<double>(double*, double const*, double, int)");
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
  assert.equal((await texts(page, "#source .text")).join(""), "");
  await page.click("#code-17");
  assert.match(await page.textContent("#source-state"), /not found/);
  assert.deepEqual(await texts(page, "#source .marked .number"), ["2"]);
});

test("instructions with no line are shown as such", async () => {
  const page = await open(join(root, "tests/fixtures/bin/cuda13.0-plain.cubin"), "saxpy");
  assert.match(await page.textContent("#source-state"), /no line information/);
  await page.click("#code-0");
  assert.equal(await page.textContent("#code-0 .place"), "no line");
  assert.match(await page.textContent("#chosen"), /no line/);
});

test("markup in a source and in a kernel's name stays text", async () => {
  const page = await open("odd.cubin", MARKUP);
  assert.deepEqual(await texts(page, "#kernel option"), [MARKUP]);
  assert.equal(await page.title(), `${MARKUP}: source and SASS`);
  assert.match(await page.textContent("#source-2"), /<\/script><img src=x onerror="window.ran = true"><!--$/);
  assert.equal(await page.locator("img, b").count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("a kernel of 20,000 instructions scrolls to its partners, and has elements only for what is in view", async () => {
  const page = await open("odd.cubin", "unrolled");
  assert.match(await page.textContent("#facts"), / 200\d\d instructions/);
  await page.click("#source-10");
  assert.match(await page.textContent("#code .marked"), /STG/);
  await assertInView(page, "#code", ".marked");
  await page.click("#source-9");
  assert.equal(await page.textContent("#chosen"), "odd.cu:10: 10000 instructions");
  assert.ok((await page.locator(".row").count()) < 150);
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
