const ROW_HEIGHT = 20;
const SPARE_ROWS = 20;
const STATES = {
  "not-found": "This file was not found, so only its line numbers are shown. Pass --source-map to find it.",
  changed: "This file changed after the build, so only its line numbers are shown.",
};

const byId = (id) => document.getElementById(id);
const { listings, sources, faults } = JSON.parse(byId("data").textContent);
const hex = (address) => address.toString(16).padStart(4, "0");
const keyOf = (place) => `${place.line} ${place.file}`;
const nameOf = (place) => `${place.file.split(/[/\\]/).pop()}:${place.line}`;
const counted = (count) => `${count} instruction${count === 1 ? "" : "s"}`;

/** The user's text enters the page only here and in `offer`, as text. */
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function offer(id, labels) {
  byId(id).replaceChildren(...labels.map((label) => new Option(label)));
}

/** A list that has elements only for the rows in view, so that its length does not matter. */
class Pane {
  constructor(id, { cells, mark, isStop, choose }) {
    Object.assign(this, { node: byId(id), body: element("div", ""), cells, mark, isStop, choose });
    this.node.append(this.body);
    this.show([]);
    this.node.addEventListener("scroll", () => this.draw());
    this.node.addEventListener("keydown", (event) => this.press(event));
    this.node.addEventListener("click", ({ target }) => {
      const row = target.closest(".row");
      // Drawing again would clear text that the user has just selected.
      if (row && getSelection().isCollapsed) choose(Number(row.dataset.index));
    });
    new ResizeObserver(() => this.draw()).observe(this.node);
  }

  show(rows) {
    Object.assign(this, { rows, current: -1 });
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.node.scrollTop = 0;
  }

  draw() {
    const first = Math.max(0, Math.floor(this.node.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(this.node.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const nodes = this.rows.slice(first, first + count).map((row, offset) => {
      const cells = Object.entries(this.cells(row)).map(([name, text]) => element("span", name, text));
      const node = element("div", `row ${this.mark(row)}`, ...cells);
      const index = first + offset;
      node.dataset.index = index;
      return Object.assign(node, {
        id: `${this.node.id}-${index}`,
        role: "option",
        ariaSelected: String(index === this.current),
        ariaPosInSet: index + 1,
        ariaSetSize: this.rows.length,
      });
    });
    this.body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.body.replaceChildren(...nodes);
    this.node.setAttribute("aria-activedescendant", `${this.node.id}-${this.current}`);
  }

  moveTo(index) {
    const { scrollTop, clientHeight } = this.node;
    const top = index * ROW_HEIGHT;
    this.current = index;
    if (index >= 0 && (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight)) {
      this.node.scrollTop = top - clientHeight / 3;
    }
    this.draw();
  }

  press(event) {
    const { rows, current } = this;
    const page = Math.floor(this.node.clientHeight / ROW_HEIGHT);
    const or = (index) => (index < 0 ? current : index);
    const target = {
      arrowdown: () => current + 1,
      arrowup: () => current - 1,
      pagedown: () => current + page,
      pageup: () => current - page,
      home: () => 0,
      end: () => rows.length,
      n: () => or(rows.findIndex((row, index) => index > current && this.isStop(row))),
      p: () => or(rows.findLastIndex((row, index) => index < current && this.isStop(row))),
    }[event.key.toLowerCase()];
    if (target && rows.length > 0 && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      this.choose(Math.max(0, Math.min(rows.length - 1, target())));
    }
  }
}

let listing;
/** For each source line, the number of its own instructions and of those inlined at it. */
let counts;
/** The chosen source line, and the call sites of the chosen instruction. */
let chosen = { key: null, callers: [] };

const source = new Pane("source", {
  cells(place) {
    const { own, inlined } = counts.get(keyOf(place)) ?? {};
    return { number: place.line, count: [own, inlined && `+${inlined}`].filter(Boolean).join(" "), text: place.text };
  },
  mark(place) {
    if (keyOf(place) === chosen.key) return "marked";
    return chosen.callers.includes(keyOf(place)) ? "inlined" : "";
  },
  isStop: (place) => counts.has(keyOf(place)),
  choose: (index) => chooseLine(source.rows[index]),
});

const code = new Pane("code", {
  cells: ({ address, live, stretch, text }) => ({
    address,
    number: live ?? "",
    place: stretch ? nameOf(stretch) : "no line",
    text,
  }),
  mark({ stretch }) {
    if (stretch && keyOf(stretch) === chosen.key) return "marked";
    return stretch?.inlined_at.some((call) => keyOf(call) === chosen.key) ? "inlined" : "";
  },
  isStop: (row) => code.mark(row) !== "",
  choose: chooseInstruction,
});

function instructionRows({ instructions, lines }) {
  let next = 0;
  return instructions.map(({ address, label, text, live }) => {
    while (lines[next]?.end <= address) next += 1;
    const stretch = lines[next]?.start <= address ? lines[next] : null;
    return { address: hex(address), live: live?.gpr, stretch, text: label ? `${label}: ${text}` : text, count: 1 };
  });
}

function rangeRows({ lines, start, end, arch }) {
  // Before sm_70, every 32 bytes hold three instructions and their control word.
  const size = Number.parseInt(arch.replace(/^\D+/, ""), 10) >= 70 ? 16 : 32 / 3;
  const row = (from, to, stretch) => {
    const count = Math.round((to - from) / size);
    return from < to ? [{ address: `${hex(from)}-${hex(to)}`, stretch, text: counted(count), count }] : [];
  };
  const rows = lines.flatMap((line, index) => [
    ...row(lines[index - 1]?.end ?? start, line.start, null),
    ...row(line.start, line.end, line),
  ]);
  return rows.concat(row(lines.at(-1)?.end ?? start, end, null));
}

function showKernel() {
  const name = names[byId("kernel").selectedIndex];
  const variants = listings.filter((one) => one.name === name);
  const isUnique = (one) => variants.every((other) => other === one || other.arch !== one.arch);
  const previous = byId("arch").value;
  offer(
    "arch",
    variants.map((one, index) => (isUnique(one) ? one.arch : `${one.arch} (${index + 1}: ${one.member ?? one.path})`)),
  );
  byId("arch").selectedIndex = Math.max(
    0,
    variants.findIndex((one) => one.arch === previous),
  );
  byId("arch").onchange = () => showListing(variants[byId("arch").selectedIndex]);
  byId("arch").onchange();
}

function showListing(next) {
  listing = next;
  chosen = { key: null, callers: [] };
  counts = new Map();
  const rows = listing.instructions ? instructionRows(listing) : rangeRows(listing);
  const add = (place, kind, count) => {
    if (!counts.has(keyOf(place))) counts.set(keyOf(place), { place, own: 0, inlined: 0 });
    counts.get(keyOf(place))[kind] += count;
  };
  for (const { stretch, count } of rows.filter((row) => row.stretch)) {
    add(stretch, "own", count);
    for (const call of new Map(stretch.inlined_at.map((call) => [keyOf(call), call])).values())
      add(call, "inlined", count);
  }
  const total = (some) => some.reduce((sum, row) => sum + row.count, 0);
  const bare = total(rows.filter((row) => !row.stretch));
  const facts = [
    listing.member ? `${listing.path}(${listing.member})` : listing.path,
    listing.registers && `${listing.registers} registers`,
    counted(total(rows)),
    bare && `${bare} with no line`,
  ];
  document.title = `${listing.name}: source and SASS`;
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  byId("chosen").textContent = "Choose a line on either side.";
  byId("code-state").textContent = listing.instructions
    ? ""
    : "Only address ranges are shown. For the instructions, write this page with nvdisasm on PATH.";
  offer(
    "file",
    listing.files.map(({ file }) => file),
  );
  code.show(rows);
  code.draw();
  showFile(listing.files[0]?.file);
}

function showFile(file) {
  const index = listing.files.findIndex((one) => one.file === file);
  const state = listing.files[index]?.source;
  const named = [...counts.values()].map(({ place }) => place).filter((place) => place.file === file);
  const rows = state === "shown" ? sources[file].map((text, at) => ({ file, line: at + 1, text })) : [];
  const beyond = named.filter(({ line }) => line > rows.length).map(({ line }) => ({ file, line, text: "" }));
  byId("file").selectedIndex = index;
  byId("source-state").textContent = state
    ? (STATES[state] ?? "")
    : "This function has no line information. `lineinfo-lint why` gives the cause.";
  source.show(rows.concat(beyond.sort((a, b) => a.line - b.line)));
  source.moveTo(source.rows.findIndex(source.isStop));
  source.moveTo(-1);
}

function markLine(place, callers) {
  chosen = { key: keyOf(place), callers: callers.map(keyOf) };
  if (source.rows[0]?.file !== place.file) showFile(place.file);
  source.moveTo(source.rows.findIndex(({ line }) => line === place.line));
}

function chooseLine(place) {
  const { own = 0, inlined = 0 } = counts.get(keyOf(place)) ?? {};
  markLine(place, []);
  code.moveTo(code.rows.findIndex(code.isStop));
  byId("chosen").textContent = `${nameOf(place)}: ${counted(own)}${inlined ? `, and ${inlined} inlined here` : ""}`;
}

function chooseInstruction(index) {
  const { address, stretch } = code.rows[index];
  const link = (place) => {
    const button = element("button", "", nameOf(place));
    button.onclick = () => {
      source.node.focus();
      chooseLine(place);
    };
    return place.function ? [button, ` (${place.function})`] : [button];
  };
  if (stretch) {
    markLine(stretch, stretch.inlined_at);
    const callers = stretch.inlined_at.flatMap((call) => [", inlined at ", ...link(call)]);
    byId("chosen").replaceChildren(`${address}: `, ...link(stretch), ...callers);
  } else {
    chosen = { key: null, callers: [] };
    source.moveTo(-1);
    byId("chosen").textContent = `${address}: the compiler gave this code no line`;
  }
  code.moveTo(index);
}

const names = [...new Set(listings.map(({ name }) => name))];
byId("faults").textContent = faults.join("\n");
byId("kernel").onchange = showKernel;
byId("file").onchange = () => showFile(listing.files[byId("file").selectedIndex].file);
offer("kernel", names);
if (names.length > 0) showKernel();
