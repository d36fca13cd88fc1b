// Zoom and search for the flame graph, and the placing of glossary text. The page reads without it.
"use strict";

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

function animate(figure) {
  const [graph, input, button, output, detail, tools] =
    [".frames", "input", "button", "output", ".detail", ".tools"].map((selector) => figure.querySelector(selector));
  const frames = readFrames(graph);
  const frameOf = new Map(frames.map((frame) => [frame.element, frame]));
  const root = frames[0];
  let current = root;

  function choose(frame) {
    current.element.tabIndex = -1;
    current = frame;
    frame.element.tabIndex = 0;
  }

  function zoom(target) {
    if (!(target.w > 0)) return;
    graph.style.setProperty("--from", target.x);
    graph.style.setProperty("--span", target.w);
    for (const frame of frames) {
      frame.element.hidden = !holds(target, frame) && !holds(frame, target);
      frame.element.classList.toggle("caller", frame !== target && holds(frame, target));
    }
    button.disabled = target === root;
    choose(target);
  }

  // A match inside another adds nothing to the share.
  function search() {
    const wanted = input.value.trim().toLowerCase();
    let count = 0, share = 0, outermost = null;
    for (const frame of frames) {
      const matches = wanted !== "" && frame !== root && frame.name.includes(wanted);
      frame.element.classList.toggle("match", matches);
      if (!matches) continue;
      count++;
      if (outermost && holds(outermost, frame)) continue;
      outermost = frame;
      share += frame.w;
    }
    const found = `${count} ${count === 1 ? "frame" : "frames"}, ${(100 * share).toFixed(1)}% of the whole`;
    output.textContent = !wanted ? "" : count ? found : "No match";
  }

  function press(event) {
    const shown = frames.filter((frame) => !frame.element.hidden);
    const row = shown.filter((frame) => frame.row === current.row);
    const next = {
      ArrowUp: current.caller,
      ArrowDown: shown.filter((frame) => frame.caller === current).sort((a, b) => b.w - a.w)[0],
      ArrowLeft: row[row.indexOf(current) - 1],
      ArrowRight: row[row.indexOf(current) + 1],
    };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") zoom(current);
    else if (event.key === "Escape") zoom(root);
    else if (event.key in next) choose(next[event.key] ?? current);
    else return;
    event.preventDefault();
    current.element.focus();
  }

  function describe({ target }) {
    if (frameOf.has(target)) detail.textContent = target.title;
  }

  for (const { element } of frames) {
    element.tabIndex = -1;
    element.setAttribute("role", "button");
  }
  choose(root);
  tools.hidden = detail.hidden = false;
  graph.addEventListener("click", ({ target }) => frameOf.has(target) && zoom(frameOf.get(target)));
  graph.addEventListener("keydown", press);
  graph.addEventListener("mouseover", describe);
  graph.addEventListener("focusin", describe);
  button.addEventListener("click", () => zoom(root));
  input.addEventListener("input", search);
}

document.addEventListener("mouseover", placeMeaning);
document.addEventListener("focusin", placeMeaning);
document.addEventListener("scroll", () => placeMeaning({ target: document.activeElement }));
document.querySelectorAll(".flame").forEach(animate);
