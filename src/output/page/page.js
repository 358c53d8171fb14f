const ROW_HEIGHT = 20;
const CHUNK_ROWS = 100;
const HOTTEST_LINKS = 5;
const LONGEST_FUNCTION_NAME = 100;
const STATES = {
  "not-found": "This file was not found, so only its line numbers are shown. Pass --source-map to find it.",
  changed: "This file changed after the build, so only its line numbers are shown.",
};
const HEADINGS = {
  number: ["Line", "The line's number"],
  samples: ["Samples", "Warp stall samples. Inlined library code counts toward the line that calls it."],
  executed: ["Executed", "Instructions executed. Inlined library code counts toward the line that calls it."],
  count: ["Instructions", "Instructions of this line, plus those inlined at it"],
  address: ["Address", "The offset in the function's section"],
  place: ["Line", "The source line that the code came from"],
  live: ["Live", "Live general-purpose registers"],
};

const byId = (id) => document.getElementById(id);
const { listings, sources, faults } = JSON.parse(byId("data").textContent);
const hex = (address) => address.toString(16).padStart(4, "0");
const grouped = new Intl.NumberFormat("en-US").format;
const keyOf = (place) => `${place.line} ${place.file}`;
const baseName = (file) => file.split(/[/\\]/).pop();
const nameOf = (place) => `${baseName(place.file)}:${place.line}`;
const counted = (count) => `${count} instruction${count === 1 ? "" : "s"}`;
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

/** A stretch's own line and then its callers, the innermost first. */
const placesOf = (stretch) => (stretch ? [stretch, ...stretch.inlined_at] : []);

/** The user's text enters the page only as text, never as markup. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** One side of the page. Its rows are built once, and a choice changes only their marks. */
class Pane {
  constructor(id, title, choose) {
    Object.assign(this, { node: byId(id), title, choose, rows: [], nodes: [], current: -1 });
    this.node.addEventListener("focus", () => this.activate());
    this.node.addEventListener("click", ({ target, shiftKey }) => {
      const index = this.nodes.indexOf(target.closest(".row"));
      // Shift and a click extend the selected text.
      if (index < 0 || shiftKey) return;
      choose(this.rows[index]);
      addToHistory();
    });
  }

  activate() {
    side = this;
    for (const pane of [source, code]) pane.node.classList.toggle("active", pane === this);
  }

  /** Each row has `text`, and a string or an element under the name of each column. */
  show(rows, columns) {
    const heading = element("div", "heading");
    for (const name of columns) {
      const [label, title] = HEADINGS[name];
      const width = largest(rows.map((row) => (row[name].textContent ?? row[name]).length));
      this.node.style.setProperty(`--${name}-width`, `${Math.max(width, label.length)}ch`);
      heading.append(Object.assign(element("span", name, label), { title }));
    }
    heading.append(element("span", "text", this.title));
    heading.ariaHidden = "true";
    this.rows = rows;
    this.current = -1;
    this.nodes = rows.map((row, index) => {
      const cell = (name) => (row[name] instanceof Node ? row[name] : element("span", name, row[name]));
      const node = element("div", "row", ...columns.map(cell), cell("text"));
      node.id = `${this.node.id}-${index}`;
      node.role = "option";
      return node;
    });
    const body = element("div", "", heading);
    for (let first = 0; first < rows.length; first += CHUNK_ROWS) {
      const chunk = element("div", "chunk", ...this.nodes.slice(first, first + CHUNK_ROWS));
      chunk.style.height = `${chunk.childElementCount * ROW_HEIGHT}px`;
      body.append(chunk);
    }
    this.node.replaceChildren(body);
    this.node.scrollTo(0, 0);
  }

  mark(markOf) {
    this.rows.forEach((row, index) => {
      const mark = markOf(row);
      if (mark !== (row.mark ?? "")) this.nodes[index].className = `row ${mark}`;
      row.mark = mark;
    });
  }

  moveTo(index) {
    this.nodes[this.current]?.removeAttribute("aria-selected");
    this.nodes[index]?.setAttribute("aria-selected", "true");
    this.node.setAttribute("aria-activedescendant", this.nodes[index]?.id ?? "");
    this.current = index;
    this.reveal(index);
  }

  /** The number of rows in view under the heading. */
  get pageRows() {
    return Math.floor(this.node.clientHeight / ROW_HEIGHT) - 1;
  }

  reveal(index) {
    const offset = index * ROW_HEIGHT - this.node.scrollTop;
    const isInView = offset >= 0 && offset + 2 * ROW_HEIGHT <= this.node.clientHeight;
    if (index >= 0 && !isInView) this.node.scrollTop = (index - Math.floor(this.pageRows / 3)) * ROW_HEIGHT;
  }

  step(distance) {
    const index = Math.max(0, Math.min(this.rows.length - 1, this.current + distance));
    if (this.rows[index]) this.choose(this.rows[index]);
  }

  /** The nearest row that passes `test`, forward for 1 and backward for -1. It goes around at the ends. */
  neighbor(direction, test) {
    const { rows, current } = this;
    if (direction > 0) return rows.find((row, index) => index > current && test(row)) ?? rows.find(test);
    return rows.findLast((row, index) => index < current && test(row)) ?? rows.findLast(test);
  }

  /** The text of each row that the range touches. */
  linesIn(range) {
    const touched = this.nodes.map((node) => node.lastChild).filter((text) => range.intersectsNode(text));
    // A triple click ends at the very start of the next row.
    if (range.endOffset === 0 && touched.at(-1)?.contains(range.endContainer)) touched.pop();
    return touched.map((text) => text.textContent);
  }
}

const source = new Pane("source", "Source", ({ line }) => show({ ...view, line, at: undefined }));
const code = new Pane("code", "SASS", ({ stretch, at }) => {
  show({ ...view, file: stretch?.file ?? view.file, line: stretch?.line, at });
});

/** What the address holds: `kernel`, `arch`, `file`, `line`, and the instruction `at`. */
let view = {};
/** The pane that the arrow keys move in. */
let side = source;
let listing;
/** The numbers that the listing's report measured. Other inputs have none. */
let measures;
/** For each source line that has code: its place, its instructions, and its measures. */
let totals;

/** The compiler's own function, such as a division, that has the code at this address. */
function routineAt(address) {
  return listing.routines.find(({ start, end }) => start <= address && address < end);
}

function instructionRows({ instructions, lines }) {
  let next = 0;
  return instructions.map(({ address, label, text, live }) => {
    while (lines[next]?.end <= address) next += 1;
    return {
      at: hex(address),
      address: hex(address),
      live: String(live?.gpr ?? ""),
      stretch: lines[next]?.start <= address ? lines[next] : null,
      routine: routineAt(address),
      text: label ? `${label}: ${text}` : text,
      count: 1,
    };
  });
}

function instructionsIn(start, end) {
  // Before sm_70, every 32 bytes hold three instructions and their control word.
  const size = Number.parseInt(listing.arch.replace(/^\D+/, ""), 10) >= 70 ? 16 : 32 / 3;
  return Math.round((end - start) / size);
}

function rangeRows({ lines, routines, start, end }) {
  const row = (from, to) => {
    const routine = routineAt(from);
    const stretch = byStart.get(from) ?? null;
    const count = instructionsIn(from, to);
    const text = [counted(count), ...measured(stretch ?? routine)].join(", ");
    return { at: hex(from), address: `${hex(from)}-${hex(to)}`, stretch, routine, text, count };
  };
  const byStart = new Map(lines.map((line) => [line.start, line]));
  const edges = [start, end, ...[...lines, ...routines].flatMap((range) => [range.start, range.end])];
  const sorted = [...new Set(edges)].sort((a, b) => a - b);
  return sorted.slice(1).map((to, index) => row(sorted[index], to));
}

/** Words for the measures of a line or of a stretch. */
function measured(counts) {
  const known = measures.filter((measure) => Number.isFinite(counts?.[measure]));
  return known.map((measure) => `${grouped(counts[measure])} ${measure}`);
}

function countInstructions(rows) {
  totals = new Map();
  for (const row of rows) {
    const places = placesOf(row.stretch);
    row.keys = places.map(keyOf);
    row.place = row.stretch ? nameOf(row.stretch) : row.routine ? "compiler's own" : "no line";
    row.keys.forEach((key, depth) => {
      if (!totals.has(key)) totals.set(key, { place: places[depth], own: 0, inlined: 0 });
      // A line can be in a chain twice.
      if (row.keys.indexOf(key) === depth) totals.get(key)[depth === 0 ? "own" : "inlined"] += row.count;
    });
  }
}

/** The user's lines take the numbers of `hottest`. A library's lines repeat their part of those numbers. */
function countMeasures() {
  const hotKeys = new Set(listing.hottest.map(keyOf));
  for (const hot of listing.hottest) {
    const total = totals.get(keyOf(hot));
    if (total) Object.assign(total, { samples: hot.samples, executed: hot.executed });
  }
  for (const stretch of listing.lines) {
    if (!stretch.samples && !stretch.executed) continue;
    for (const key of new Set(placesOf(stretch).map(keyOf))) {
      const total = totals.get(key);
      if (!total || hotKeys.has(key)) break;
      total.isRepeated = true;
      for (const measure of measures) total[measure] = (total[measure] ?? 0) + stretch[measure];
    }
  }
}

/** The hottest line has a full bar in every file. */
function bar(measure, number, text) {
  const most = largest([...listing.hottest, ...listing.routines].map((hot) => hot[measure]));
  const node = element("span", `${measure} bar`, text);
  node.style.setProperty("--share", `${Math.min(100, (100 * number) / Math.max(most, 1))}%`);
  return node;
}

function measureCell(measure, total) {
  if (!total) return "";
  const number = total[measure] ?? 0;
  const node = bar(measure, number, grouped(number));
  if (total.isRepeated) {
    node.classList.add("repeated");
    node.title = "Also counted at the line that calls this code";
  }
  return node;
}

function addressOf(some) {
  const parts = ["kernel", "arch", "file", "line", "at"].filter((name) => some[name] !== undefined);
  const query = new URLSearchParams(parts.map((name) => [name, some[name]]));
  return `#${String(query).replaceAll("%2F", "/")}`;
}

function link(place, at) {
  const node = element("a", "", nameOf(place));
  node.href = addressOf({ ...view, file: place.file, line: place.line, at });
  return node;
}

function routineLink({ name, start }) {
  const node = element("a", "", name);
  node.href = addressOf({ ...view, line: undefined, at: hex(start) });
  return node;
}

function offer(id, values, chosen, labelOf = String) {
  byId(id).replaceChildren(...values.map((value) => new Option(labelOf(value), value)));
  byId(id).value = chosen;
}

/** The listings of one kernel, by their names in the menu of architectures. */
function variantsOf(name) {
  const variants = listings.filter((one) => one.name === name);
  const isUnique = (one) => variants.every((other) => other === one || other.arch !== one.arch);
  const labelOf = (one, index) => (isUnique(one) ? one.arch : `${one.arch} (${index + 1}: ${one.member ?? one.path})`);
  return new Map(variants.map((one, index) => [labelOf(one, index), one]));
}

function showListing() {
  measures = ["samples", "executed"].filter((measure) => listing.lines.some((line) => Number.isFinite(line[measure])));
  const rows = listing.instructions ? instructionRows(listing) : rangeRows(listing);
  countInstructions(rows);
  countMeasures();
  const total = (some) => some.reduce((sum, row) => sum + row.count, 0);
  const bare = total(rows.filter((row) => !row.stretch && !row.routine));
  const facts = [
    listing.member ? `${listing.path}(${listing.member})` : listing.path,
    listing.registers && `${listing.registers} registers`,
    counted(total(rows)),
    bare && `${bare} with no line`,
  ];
  document.title = `${listing.name}: source and SASS`;
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  byId("code-state").textContent = listing.instructions
    ? ""
    : "Only address ranges are shown. For the instructions, write this page with nvdisasm on PATH.";
  showHottest();
  code.show(rows, rows.some((row) => row.live) ? ["address", "place", "live"] : ["address", "place"]);
}

function showHottest() {
  const all = [...listing.hottest, ...listing.routines];
  const measure = all.some((hot) => hot.samples > 0) ? "samples" : "executed";
  const title = `Hottest lines, by ${measure === "samples" ? "stall samples" : "instructions executed"}:`;
  const ranked = all.filter((hot) => hot[measure] > 0).sort((a, b) => b[measure] - a[measure]);
  const items = ranked.slice(0, HOTTEST_LINKS).map((hot) => {
    const target = hot.name ? routineLink(hot) : link(hot);
    const item = element("span", "", target, " ", bar(measure, hot[measure], grouped(hot[measure])));
    item.title = hot.text?.trim() ?? "";
    return item;
  });
  byId("hottest").replaceChildren(...(items.length > 0 ? [title, ...items] : []));
}

/** A chosen line stays even in an architecture that has no code from its file. */
function findFile(path) {
  const files = [listing, ...listings].flatMap((one) => one.files);
  return files.find(({ file }) => file === path);
}

function sourceRow(line, text) {
  const key = keyOf({ file: view.file, line });
  const total = totals.get(key);
  const count = [total?.own, total?.inlined && `+${total.inlined}`].filter(Boolean).join(" ");
  const row = { key, line, text, count, number: String(line) };
  for (const measure of measures) row[measure] = measureCell(measure, total);
  return row;
}

function showFile() {
  const { file } = view;
  const state = findFile(file)?.source;
  const texts = state === "shown" ? sources[file] : [];
  const places = [...totals.values()].map(({ place }) => place);
  const beyond = places.filter((place) => place.file === file && place.line > texts.length);
  const rows = texts.map((text, index) => sourceRow(index + 1, text));
  for (const { line } of beyond.sort((a, b) => a.line - b.line)) rows.push(sourceRow(line, ""));

  const paths = [...new Set([...listing.files.map((one) => one.file), file])].filter(Boolean);
  const isUnique = (path) => paths.every((other) => other === path || baseName(other) !== baseName(path));
  offer("file", paths, file, (path) => (isUnique(path) ? baseName(path) : `${baseName(path)} (${path})`));
  byId("path").textContent = file ?? "";
  byId("source-state").textContent = state
    ? (STATES[state] ?? "")
    : "This function has no line information. `lineinfo-lint why` gives the cause.";
  source.show(rows, ["number", ...measures, "count"]);
  const hottest = listing.hottest.find((hot) => hot.file === file);
  source.reveal(rows.findIndex((row) => (hottest ? row.line === hottest.line : totals.has(row.key))));
}

function describeLine() {
  if (view.line === undefined) return view.at ? "" : "Choose a line on either side.";
  const total = totals.get(keyOf(view));
  const inlined = total?.inlined ? `, and ${total.inlined} inlined here` : "";
  return [`${nameOf(view)}: ${counted(total?.own ?? 0)}${inlined}`, ...measured(total)].join(" · ");
}

/** Links from the user's line inward to the instruction's line, and then to any callers of the user's line. */
function chainOf({ stretch, at }) {
  const places = placesOf(stretch);
  // The user's files are listed first.
  const { file } = listing.files.find((one) => places.some((place) => place.file === one.file));
  const usersDepth = places.findLastIndex((place) => place.file === file);
  const linkTo = (place) => {
    const node = link(place, at);
    node.title = place.function ?? "";
    node.ariaCurrent = String(keyOf(place) === keyOf(view));
    return node;
  };
  const callees = places.slice(0, usersDepth).reverse();
  const callers = places.slice(usersDepth + 1);
  const name = stretch.function ?? "";
  const shortName = name.length > LONGEST_FUNCTION_NAME ? `${name.slice(0, LONGEST_FUNCTION_NAME)}…` : name;
  return [
    linkTo(places[usersDepth]),
    ...callees.flatMap((place) => [" → ", linkTo(place)]),
    name && ` (${shortName})`,
    ...callers.flatMap((place) => [", inlined at ", linkTo(place)]),
  ];
}

function describeInstruction(row) {
  if (!row) return [];
  if (row.routine)
    return [[`${row.address}: the compiler's own ${row.routine.name}`, ...measured(row.routine)].join(" · ")];
  if (!row.stretch) return [`${row.address}: the compiler gave this code no line`];
  const { start, end } = row.stretch;
  const numbers = measured(row.stretch).join(", ");
  // A report's numbers belong to a whole range, never to one of its instructions.
  const range =
    numbers && ` · The range ${hex(start)}-${hex(end)} (${counted(instructionsIn(start, end))}): ${numbers}`;
  return [`${row.address}: `, ...chainOf(row), range];
}

function showChoice() {
  const key = keyOf(view);
  const row = code.rows.find(({ at }) => at === view.at) ?? code.rows.find(({ keys }) => keys.includes(key));
  const markOf = (isChosen, isInChain) => (isChosen ? "marked" : isInChain ? "inlined" : "");
  code.mark(({ keys }) => markOf(keys[0] === key, keys.includes(key)));
  source.mark((line) => markOf(line.key === key, row?.keys.includes(line.key)));
  // The footer comes first, because its height decides which rows are in view.
  byId("chosen").textContent = describeLine();
  byId("chain").replaceChildren(...describeInstruction(row));
  source.moveTo(source.rows.findIndex((line) => line.key === key));
  code.moveTo(code.rows.indexOf(row));
}

/** Every change of the page goes through here. A part that the page does not have gives way to the default. */
function show(wanted) {
  const { name } = listings.find((one) => [one.mangled, one.name].includes(wanted.kernel)) ?? listings[0];
  const variants = variantsOf(name);
  const arch = variants.has(wanted.arch) ? wanted.arch : [...variants.keys()][0];
  const isNewListing = variants.get(arch) !== listing;
  listing = variants.get(arch);
  const file = (findFile(wanted.file) ?? listing.hottest[0] ?? listing.files[0])?.file;
  const isNewFile = file !== view.file;
  const line = file && file === wanted.file && Number(wanted.line) > 0 ? Number(wanted.line) : undefined;
  view = { kernel: listing.mangled, arch, file, line, at: wanted.at };
  byId("kernel").value = name;
  offer("arch", [...variants.keys()], arch);
  if (isNewListing) showListing();
  if (isNewListing || isNewFile) showFile();
  showChoice();
  side.node.focus({ preventScroll: true });
}

function showAddress() {
  show(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}

function addToHistory() {
  if (addressOf(view) !== location.hash) history.pushState(null, "", addressOf(view));
}

function stepLine(direction) {
  const row = source.neighbor(direction, ({ key }) => totals.has(key));
  if (row) source.choose(row);
}

/** The line stays chosen, even where the instruction was inlined from another. */
function stepInstruction(direction) {
  const row = code.neighbor(direction, ({ mark }) => mark !== "");
  if (row) show({ ...view, at: row.at });
  else if (view.line === undefined) stepLine(direction);
}

const MOVES = new Map([
  ["arrowdown", () => side.step(1)],
  ["arrowup", () => side.step(-1)],
  ["pagedown", () => side.step(side.pageRows)],
  ["pageup", () => side.step(-side.pageRows)],
  ["home", () => side.step(-Infinity)],
  ["end", () => side.step(Infinity)],
  ["s", () => (side === source ? code : source).node.focus()],
  ["n", () => stepInstruction(1)],
  ["p", () => stepInstruction(-1)],
  ["j", () => stepLine(1)],
  ["k", () => stepLine(-1)],
]);

function moveFor({ key, target, ctrlKey, metaKey, altKey }) {
  // A menu keeps its arrow keys.
  const isForMenu = target.closest("select") && key.length > 1;
  return ctrlKey || metaKey || altKey || isForMenu ? undefined : MOVES.get(key.toLowerCase());
}

function press(event) {
  const move = moveFor(event);
  const isSelectAll = (event.ctrlKey || event.metaKey) && event.key === "a";
  if (move || isSelectAll) event.preventDefault();
  if (isSelectAll) getSelection().selectAllChildren(side.node);
  move?.();
}

/** Browsers limit how often the address changes, so a held key changes it once. */
function release(event) {
  if (moveFor(event)) history.replaceState(null, "", addressOf(view));
}

/** The browser's own copy would depend on which rows it has laid out. */
function copy(event) {
  const selection = getSelection();
  const pane = [source, code].find(({ node }) => node.contains(selection.anchorNode));
  const lines = pane?.linesIn(selection.getRangeAt(0)) ?? [];
  if (lines.length < 2) return;
  event.clipboardData.setData("text/plain", `${lines.join("\n")}\n`);
  event.preventDefault();
}

function onMenu(id, viewFor) {
  byId(id).addEventListener("change", ({ target }) => {
    show(viewFor(target.value));
    addToHistory();
  });
}

function start() {
  offer("kernel", [...new Set(listings.map(({ name }) => name))]);
  onMenu("kernel", (kernel) => ({ kernel, arch: view.arch }));
  onMenu("arch", (arch) => ({ ...view, arch, at: undefined }));
  onMenu("file", (file) => ({ kernel: view.kernel, arch: view.arch, file }));
  document.addEventListener("keydown", press);
  document.addEventListener("keyup", release);
  document.addEventListener("copy", copy);
  window.addEventListener("popstate", showAddress);
  history.scrollRestoration = "manual";
  source.activate();
  showAddress();
}

byId("faults").textContent = faults.join("\n");
if (listings.length > 0) start();
