"use strict";
// Searching, and the lines between devices. Names from the fabric reach the page only as text nodes.
const byId = (id) => document.getElementById(id);
const { devices, problems } = JSON.parse(byId("data").textContent);
const picture = byId("picture"), search = byId("search");
const isSmall = picture.classList.contains("small");
const MOST_TABLES = 4, MOST_LISTED = 40, MOST_NAMED = 200, FEW_LINES = 12;
const everyProblem = problems.map((_problem, index) => index + 1);
devices.forEach((device, index) => {
  device.index = index;
  device.ports = device.ports.map(([label, far, farLabel, speed, isAbsent, numbers]) => (
    { label, far, farLabel, speed, isAbsent, numbers }));
});
let lines = [];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function nameOf(device) {
  const button = element("button", { className: "name" }, element("bdi", {}, device.name));
  button.dataset.device = device.index;
  return button;
}

// The devices with this name, with or without a domain. Failing that, those with it in their name or a GUID.
function matches(word) {
  const short = word.replace(/\.[\w.-]+$/, "");
  const exact = devices.filter(({ name }) => [word, short].includes(name.toLowerCase()));
  const digits = word.replace(/^0x|:/g, "");
  return exact.length ? exact : devices.filter(({ name, guids }) => (
    name.toLowerCase().includes(word) || (digits.length > 5 && guids.some((guid) => guid.includes(digits)))));
}

function portTable(device) {
  const rows = device.ports.map((port) => element(
    "tr", { className: port.numbers.some((number) => !problems[number - 1].waived) ? "bad" : "" },
    element("td", {}, element("strong", {}, port.label)),
    element("td", {}, nameOf(devices[port.far]), " ", element("strong", {}, port.farLabel)),
    element("td", {}, port.isAbsent ? "not there" : port.speed, ...port.numbers.flatMap((number) => (
      [" ", element("b", { className: problems[number - 1].waived ? "waived" : "" }, number)])))));
  return element(
    "div", {}, element("h2", {}, element("bdi", {}, device.name), " ", element("small", {}, device.about)),
    rows.length ? element("table", {}, ...rows) : element("p", {}, "No cable of it was seen."));
}

function cablesOf(some, style) {
  return some.flatMap((device) => (
    device.ports.filter((port) => !port.isAbsent).map((port) => [device.index, port.far, style])));
}

// Lists these problems, and names these devices in the picture. `own` are those whose cables are drawn.
function show({ numbers, hits = [], own = [], words = [] }) {
  const isFocused = numbers !== everyProblem, listed = new Set(numbers);
  everyProblem.forEach((number) => { byId(`p${number}`).hidden = !listed.has(number); });
  byId("found").replaceChildren(...words);
  byId("ports").replaceChildren(...own.map(portTable));
  byId("clear").hidden = !isFocused;

  const drawn = numbers.map((number) => problems[number - 1]).filter((problem) => isFocused || !problem.waived);
  // Of a dead switch's many cables, a search draws only those of the devices that it has found.
  const isWanted = ([a, b]) => !own.length || own.some(({ index }) => index === a || index === b);
  let marked = drawn.flatMap(({ lines: its }) => (its.length > FEW_LINES ? its.filter(isWanted) : its));
  const isCrowded = !isSmall && !own.length && drawn.length > 1 && marked.length > FEW_LINES;
  if (isCrowded) marked = [];
  byId("styles").hidden = isCrowded;
  const ends = isFocused ? [...marked, ...cablesOf(own)].flatMap(([a, b]) => [a, b]) : [];
  lines = [...cablesOf(isSmall ? devices : [], "plain"), ...cablesOf(own, "own"), ...marked];

  picture.classList.toggle("focused", isFocused);
  picture.querySelectorAll(".hit, .far").forEach((chip) => chip.classList.remove("hit", "far"));
  hits.slice(0, MOST_NAMED).forEach((index) => byId(`d${index}`).classList.add("hit"));
  ends.forEach((index) => byId(`d${index}`).classList.add("far"));
  drawLines();
  byId("side").scrollTop = 0;
}

function showDevices(found) {
  const numbers = [...new Set(found.flatMap((device) => device.problems))].sort((a, b) => a - b);
  const what = found.length === 1 ? found[0].name : `${found.length} devices`;
  const count = numbers.length === 1 ? "1 problem" : `${numbers.length || "no"} problems`;
  const title = found.length ? `${what}: ${count} reported` : "No host or switch has that name or GUID.";
  const words = [element("h2", {}, title), ...[...document.querySelectorAll("header .unread")].map((p) => p.cloneNode(true))];
  const own = found.length <= MOST_TABLES ? found : [];
  if (!own.length) words.push(...found.slice(0, MOST_LISTED).map(nameOf), found.length > MOST_LISTED ? "…" : "");
  show({ numbers, hits: found.map((device) => device.index), own, words });
}

function showSearch() {
  const text = search.value.trim().toLowerCase();
  if (!text) return show({ numbers: everyProblem });
  const whole = matches(text);
  return showDevices(whole.length ? whole : [...new Set(text.split(/[\s,]+/).filter(Boolean).flatMap(matches))]);
}

function drawLines() {
  const origin = picture.getBoundingClientRect(), paths = new Map();
  const centre = (index) => {
    const box = byId(`d${index}`).getBoundingClientRect();
    return [box.x + box.width / 2 - origin.x, box.y + box.height / 2 - origin.y];
  };
  for (const [a, b, style] of lines) {
    const [[x1, y1], [x2, y2]] = [Math.min(a, b), Math.max(a, b)].map(centre);
    // Within a row a line arches over what is between. A loop back to the same device arches too.
    const rise = Math.abs(y1 - y2) < 12 ? Math.min(30 + Math.abs(x1 - x2) / 12, 70) : 0, spread = a === b ? 25 : 0;
    const shape = `M${x1} ${y1}C${x1 - spread} ${y1 - rise} ${x2 + spread} ${y2 - rise} ${x2} ${y2}`;
    paths.set(style + shape, [style, shape]);
  }
  const svg = byId("lines");
  svg.replaceChildren();
  for (const [style, shape] of paths.values()) {
    const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    path.setAttribute("class", style);
    path.setAttribute("d", shape);
  }
}

const isNarrow = () => getComputedStyle(byId("jump")).display !== "none";

function reveal() {
  const hit = picture.querySelector(".hit");
  if (hit) hit.scrollIntoView({ block: "center" });
  else picture.scrollIntoView();
}

function revealResult() {
  if (isNarrow()) byId("side").scrollIntoView();
  else if (picture.querySelector(".hit")) reveal();
}

document.addEventListener("click", ({ target }) => {
  const { device, problem } = target.closest("button")?.dataset ?? {};
  if (device) {
    search.value = devices[device].name;
    showDevices([devices[device]]);
    revealResult();
  } else if (problem) {
    show({ numbers: [Number(problem)], hits: problems[problem - 1].devices });
    reveal();
  }
});
search.addEventListener("input", () => { showSearch(); revealResult(); });
byId("clear").addEventListener("click", () => { search.value = ""; showSearch(); });
const isAtPicture = () => picture.getBoundingClientRect().top < innerHeight / 2;
byId("jump").addEventListener("click", () => (isAtPicture() ? byId("side").scrollIntoView() : reveal()));
addEventListener("scroll", () => { byId("jump").textContent = isAtPicture() ? "List" : "Picture"; });
new ResizeObserver(drawLines).observe(picture);

// health.html#gpu017 opens with that search.
function followLink() {
  search.value = new URLSearchParams(`text=${location.hash.slice(1)}`).get("text");
  showSearch();
  if (search.value) revealResult();
}
addEventListener("hashchange", followLink);
followLink();
