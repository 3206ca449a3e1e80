// Building the page. All text goes in as text nodes.
"use strict";

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

function link(address, ...children) {
  return Object.assign(element("a", "", ...children), { href: address });
}

const thousands = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;
const viewNamed = (name) => [...document.querySelectorAll(".view")].find((view) => view.dataset.view === name);

// Fills a menu from [value, label] pairs. A value that the address asks for is always on it.
function offer(menu, entries, chosen) {
  const options = entries.map(([value, label]) => new Option(label, value));
  if (chosen && !options.some((option) => option.value === String(chosen))) options.push(new Option(chosen, chosen));
  menu.replaceChildren(...options);
  menu.value = chosen ?? "";
}

function showCrumbs(view, ...links) {
  view.querySelector(".crumbs").replaceChildren(link("#overview", "Overview"), ...links.filter(Boolean).flatMap((each) => [" › ", each]));
}

function placed(made, scale, start, end) {
  const share = (value) => Math.min(100, Math.max(0, 100 * (value - scale[0]) / (scale[1] - scale[0])));
  made.style.left = `${share(start)}%`;
  if (end !== undefined) made.style.width = `${share(end) - share(start)}%`;
  return made;
}

// The same chart as those of charts.j2. A lane is its name, its marks and its figure.
function bars(lanes, scale, unit = "") {
  const ticks = [0, 1, 2, 3, 4].map((step) => scale[0] + step * (scale[1] - scale[0]) / 4);
  return element("div", "bars",
    ...lanes.flatMap(([name, marks, figure]) => [element("span", "name", name), element("span", "track", ...marks), element("span", "value", figure)]),
    element("span"), element("span", "axis", ...ticks.map((tick) => placed(element("span", "", `${tick}${unit}`), scale, tick))));
}
