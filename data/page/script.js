// What the page does when it is pointed at or typed to. It reads without any of this.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const isPlainKey = (event) => !(event.altKey || event.ctrlKey || event.metaKey);

// Terms

function placeMeaning({ target }) {
  if (!target.classList?.contains("term")) return;
  const box = target.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const width = parseFloat(getComputedStyle(target, "::after").width) || 0;
  const left = Math.max(12, Math.min(box.left, clientWidth - width - 12));
  const below = box.bottom < clientHeight / 2;
  const inset = below ? `${box.bottom + 6}px auto auto` : `auto auto ${clientHeight - box.top + 6}px`;
  target.style.setProperty("--inset-of-tip", `${inset} ${left}px`);
}

function explainTerms() {
  for (const type of ["mouseover", "focusin"]) {
    document.addEventListener(type, (event) => {
      event.target.classList?.remove("dismissed");
      placeMeaning(event);
    });
  }
  document.addEventListener("scroll", () => placeMeaning({ target: document.activeElement }));
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") all(".term:hover, .term:focus").forEach((term) => term.classList.add("dismissed"));
  });
}

// Tables

const UNITS = { ns: 1e-9, us: 1e-6, ms: 1e-3, million: 1e6, billion: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };

// "1,200", "+- 3.5 ms" or "32 KiB"; NaN for a cell with no figure.
function figureIn(text) {
  const [, digits, unit] = /^\s*(?:\+- |[~+])?(-?[\d,]*\.?\d+(?:e[-+]?\d+)?) ?(\w*)/.exec(text) ?? [];
  return Number(digits?.replaceAll(",", "")) * (Object.hasOwn(UNITS, unit) ? UNITS[unit] : 1);
}

// Rows with no figure come last either way.
function sorted(rows, column, numeric, sign) {
  const text = (row) => row.cells[column].textContent;
  const compare = new Intl.Collator("en", { numeric: true }).compare;
  if (!numeric) return [...rows].sort((a, b) => sign * compare(text(a), text(b)));
  const figures = new Map(rows.map((row) => [row, figureIn(text(row))]));
  return [...rows].sort((a, b) => isNaN(figures.get(a)) - isNaN(figures.get(b)) || sign * (figures.get(a) - figures.get(b)) || 0);
}

// A third press gives back the report's own order. The rows of a tree mean nothing in any other.
function makeSortable(table) {
  const body = table.tBodies[0], rows = [...body.rows];
  if (rows.length < 2 || all("td:not(.right)", body).some((cell) => /^ +\S/.test(cell.textContent))) return;
  const headings = all("th:not(:empty)", table);
  for (const heading of headings) {
    const numeric = heading.classList.contains("right");
    const orders = numeric ? ["none", "descending", "ascending"] : ["none", "ascending", "descending"];
    const step = () => {
      const order = orders[(orders.indexOf(heading.ariaSort) + 1) % orders.length];
      for (const other of headings) other.ariaSort = other === heading ? order : "none";
      const shown = order === "none" ? rows : sorted(rows, heading.cellIndex, numeric, order === "ascending" ? 1 : -1);
      for (const row of shown) body.append(row);
    };
    heading.ariaSort = "none";
    heading.firstElementChild?.setAttribute("role", "button");
    heading.addEventListener("click", step);
    heading.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      step();
    });
  }
}

// Charts

function distanceTo(mark, { clientX, clientY }) {
  const box = mark.getBoundingClientRect();
  const [x, y] = [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
  if (mark.tagName === "circle") return Math.hypot(x, y);
  return Math.hypot(Math.max(Math.abs(x) - box.width / 2, 0), Math.max(Math.abs(y) - box.height / 2, 0));
}

// Points may overlap, so the one on top, whose tip the browser would show, need not be the nearest.
function makeReadable(picture) {
  const values = new Map(all("circle > title, rect > title", picture).map((title) => [title.parentNode, title.textContent]));
  all("title", picture).forEach((title) => title.remove());
  for (const cell of all("td[title]", picture)) values.set(cell, cell.title);
  const marks = [...values.keys()];
  const detail = Object.assign(document.createElement("p"), { className: "detail", ariaLive: "polite" });
  let chosen = null;

  function choose(mark) {
    if (!mark) return;
    chosen?.classList.remove("chosen");
    (chosen = mark).classList.add("chosen");
    detail.textContent = values.get(mark);
  }

  function point(event) {
    if (values.has(event.target) && event.target.tagName !== "circle") return choose(event.target);
    if (picture.classList.contains("heat")) return;
    const distances = marks.map((mark) => distanceTo(mark, event));
    choose(marks[distances.reduce((best, distance, index) => (distance < distances[best] ? index : best), 0)]);
  }

  if (!marks.length) return;
  detail.textContent = "Point or tap for a value, or use the arrow keys.";
  (picture.nextElementSibling ?? picture).after(detail);
  picture.tabIndex = 0;
  picture.addEventListener("pointermove", point);
  picture.addEventListener("pointerdown", point);
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || !isPlainKey(event)) return;
    event.preventDefault();
    choose(marks[marks.indexOf(chosen) + step]);
  });
}

// The flame graph

const LEAST_READABLE = 0.05; // of the graph's width

// The elements are in the order of a walk through the tree, so a frame's callees are those up to its `end`.
function readFrames(graph) {
  const callers = [];
  return [...graph.children].map((element, index) => {
    const [x, w, row] = ["--x", "--w", "--row"].map((name) => Number(element.style.getPropertyValue(name)));
    const frame = { element, index, x, w, row, caller: callers[row - 1], name: element.textContent.toLowerCase() };
    callers.length = row;
    callers.push(frame);
    for (const caller of callers) caller.end = index;
    return frame;
  });
}

const holds = (outer, inner) => outer.index <= inner.index && inner.index <= outer.end;

// A match inside another adds nothing to the share with callees.
function sharesOf(matches, frames) {
  const matching = new Set(matches);
  let whole = 0, own = 0, outermost = null;
  for (const frame of matches) {
    own += frame.w;
    if (outermost && holds(outermost, frame)) continue;
    outermost = frame;
    whole += frame.w;
  }
  for (const frame of frames) if (matching.has(frame.caller)) own -= frame.w;
  return [whole, own].map((share) => `${(100 * Math.max(share, 0)).toFixed(1)}%`);
}

function animate(figure) {
  const [graph, input, previous, next, out, output, detail, tools] =
    [".frames", "input", ".previous", ".next", ".out", "output", ".detail", ".tools"].map((name) => figure.querySelector(name));
  const frames = readFrames(graph);
  const frameOf = new Map(frames.map((frame) => [frame.element, frame]));
  const root = frames[0];
  let current = root, zoomed = root, matches = [];

  // Back and Reload give this back. A browser refuses it when it is asked too often.
  function remember() {
    try {
      history.replaceState({ search: input.value, zoomed: zoomed.index, current: current.index }, "");
    } catch {}
  }

  function summarise() {
    const [whole, own] = sharesOf(matches, frames), place = matches.indexOf(current) + 1;
    const count = `${place ? `${place} of ` : ""}${matches.length} ${matches.length === 1 ? "frame" : "frames"}`;
    const found = `${count}: ${whole} of the whole with callees, ${own} without`;
    output.textContent = !input.value.trim() ? "" : matches.length ? found : "No match";
  }

  function choose(frame) {
    current.element.tabIndex = -1;
    current.element.classList.remove("chosen");
    current = frame;
    frame.element.tabIndex = 0;
    frame.element.classList.toggle("chosen", frame !== root);
    detail.textContent = frame.element.title;
    summarise();
  }

  function zoom(target) {
    if (!(target.w > 0)) return;
    zoomed = target;
    graph.style.setProperty("--from", target.x);
    graph.style.setProperty("--span", target.w);
    for (const frame of frames) {
      frame.element.hidden = !holds(target, frame) && !holds(frame, target);
      frame.element.classList.toggle("caller", frame !== target && holds(frame, target));
    }
    out.disabled = target === root;
    choose(target);
  }

  // Zooms no further than it takes to read the frame.
  function reveal(frame) {
    let view = frame;
    while (view.caller && frame.w >= LEAST_READABLE * view.caller.w) view = view.caller;
    zoom(view);
    choose(frame);
    frame.element.scrollIntoView({ block: "nearest" });
  }

  function search() {
    const wanted = input.value.trim().toLowerCase();
    matches = frames.filter((frame) => wanted !== "" && frame !== root && frame.w > 0 && frame.name.includes(wanted));
    const matching = new Set(matches);
    for (const frame of frames) frame.element.classList.toggle("match", matching.has(frame));
    previous.disabled = next.disabled = !matches.length;
    summarise();
  }

  function stepBy(step) {
    const place = matches.indexOf(current);
    if (matches.length) reveal(matches.at(place < 0 ? Math.min(step, 0) : (place + step) % matches.length));
  }

  function press(event) {
    const shown = frames.filter((frame) => !frame.element.hidden);
    const row = shown.filter((frame) => frame.row === current.row);
    const neighbours = {
      ArrowUp: current.caller,
      ArrowDown: shown.filter((frame) => frame.caller === current).sort((a, b) => b.w - a.w)[0],
      ArrowLeft: row[row.indexOf(current) - 1],
      ArrowRight: row[row.indexOf(current) + 1],
    };
    if (!isPlainKey(event)) return;
    if (event.key === "Enter" || event.key === " ") zoom(current);
    else if (event.key === "Escape") zoom(root);
    else if (event.key in neighbours) choose(neighbours[event.key] ?? current);
    else return;
    event.preventDefault();
    current.element.focus();
  }

  function describe({ target }) {
    if (frameOf.has(target)) detail.textContent = target.title;
  }

  function open(link) {
    const frame = frames[/^#frame-(\d+)$/.exec(link.hash)?.[1]];
    if (!frame) return;
    zoom(frame);
    frame.element.scrollIntoView({ block: "center" });
    frame.element.focus();
  }

  // An entry of the history that has no state is new: it may be a link to a frame.
  function arrive() {
    const { state } = history;
    if (state) {
      input.value = state.search;
      search();
      zoom(frames[state.zoomed] ?? root);
      choose(frames[state.current] ?? root);
    } else {
      open(location);
    }
    remember();
  }

  for (const { element } of frames) {
    element.tabIndex = -1;
    element.setAttribute("role", "button");
  }
  root.element.tabIndex = 0;
  tools.hidden = detail.hidden = false;
  graph.addEventListener("click", ({ target }) => frameOf.has(target) && zoom(frameOf.get(target)));
  graph.addEventListener("keydown", press);
  graph.addEventListener("mousemove", describe);
  graph.addEventListener("mouseleave", () => describe({ target: current.element }));
  graph.addEventListener("focusin", describe);
  out.addEventListener("click", () => {
    zoom(root);
    root.element.focus();
  });
  previous.addEventListener("click", () => stepBy(-1));
  next.addEventListener("click", () => stepBy(1));
  input.addEventListener("input", search);
  input.addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && stepBy(shiftKey ? -1 : 1));
  for (const type of ["click", "keyup", "input"]) figure.addEventListener(type, remember);
  for (const link of all('a[href^="#frame-"]')) link.addEventListener("click", () => link.hash === location.hash && open(link));
  addEventListener("hashchange", arrive);
  addEventListener("pageshow", () => (history.state || location.hash) && arrive());
}

explainTerms();
all(".table table").forEach(makeSortable);
all(".plot, .heat").forEach(makeReadable);
all(".flame").forEach(animate);
