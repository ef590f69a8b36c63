// The answers that gfxctl worked out, unpacked. contents.py describes their layout.
// Nothing in these scripts decides what is supported.

let data;
const gpus = []; // every target, then every product

async function loadData() {
  const text = atob(document.getElementById("data").textContent);
  const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  data = await new Response(stream).json();
  for (const target of data.targets) gpus.push(Object.assign(target, { target, products: [] }));
  for (const [, namesakes] of grouped(data.products, (product) => product.name)) {
    for (const product of namesakes) {
      product.target = data.targets.find((target) => target.name === product.target);
      product.namesakes = namesakes;
      product.isShared = namesakes.length > 1;
    }
  }
  data.products.forEach((product, place) => (product.place = place));
  // Official products come first, then the cards that most people own, and of those the largest.
  const isOfficial = (product) => verdictAt(componentNamed("official"), product, "linux").status === "supported";
  const weight = new Map(data.products.map((each) => [each, 2 * isOfficial(each) + each.name.includes(" RX ")]));
  data.products.sort((a, b) => weight.get(b) - weight.get(a) || byName.compare(b.name, a.name));
  for (const product of data.products) {
    product.target.products.push(product);
    gpus.push(product);
  }
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}

const byName = new Intl.Collator("en", { numeric: true });
const shortName = (gpu) => gpu.name.replace(/^(Radeon|Instinct) (?=\D*\d)/, "");
const componentNamed = (name) => data.components.find((each) => each.name === name);
const subjectNamed = (name) => data.subjects.find((each) => each.name === name);
const releasesOf = (component) => data.axes[component.axis].releases;
const onSystem = (values, os) => values[data.systems.indexOf(os)];

// A name that is sold as two targets needs its target beside it in a link. The command line takes
// only the target for it, so the page gives the target's answers too.
const gpuId = (gpu) => (gpu.isShared ? `${gpu.name} ${gpu.target.name}` : gpu.name);
const gpuNamed = (id) => gpus.find((gpu) => gpu.name === id || `${gpu.name} ${gpu.target.name}` === id);
const asked = (gpu) => (gpu.isShared ? gpu.target : gpu);

// The data's name for a release, or "" if it has none. As on the command line, 7.2 is 7.2.0.
function releaseNamed(axis, text = "") {
  const plain = (name) => name.toLowerCase().replace(/^(rocm-?|v)|(\.0)*b?$/g, "");
  return data.axes[axis].releases.find((name) => plain(name) === plain(text.trim())) ?? "";
}

function unpacked(row) {
  const runs = data.rows[row];
  return runs.flatMap((place, at) => (at % 2 ? [] : Array(runs[at + 1]).fill(place)));
}

function filledIn(place, gpu, release) {
  const blanks = { "\ud801": gpu.target.name, "\ud802": release, "\ud803": gpu.name };
  return data.texts[place].replace(/[\u{d801}-\u{d803}]/gu, (blank) => blanks[blank]);
}

// One verdict for each release of the component, and last the usual one, for which no version is
// named. A product has its own only where AMD goes by product.
function verdicts(component, gpu, os) {
  const { rows } = Object.hasOwn(gpu.rows, component.name) ? asked(gpu) : gpu.target;
  return unpacked(onSystem(rows[component.name], os)).map((cell, column) => {
    const [status, basis, reason, sources, hasDefect] = data.cells[cell];
    const release = releasesOf(component)[column] ?? onSystem(component.usual, os).release;
    return { status, basis, release, reason, sources, hasDefect, isProjects: basis === "override" };
  });
}

// Without a release, it is the usual one.
const verdictAt = (component, gpu, os, release) =>
  verdicts(component, gpu, os).at(releasesOf(component).indexOf(release));

// Advice on a package or a program. `limit` is the axis and the release that it must be for, if any.
function advice(subject, gpu, os, limit) {
  const limits = subject.axes.flatMap((axis) => data.axes[axis].releases.map((release) => `${axis} ${release}`));
  const column = limit ? 1 + limits.indexOf(`${limit.axis} ${limit.release}`) : 0;
  const row = unpacked(onSystem(asked(gpu).advice[subject.name], os));
  return adviceAt(row[column], gpu, limit?.release);
}

// A program's best way at any version.
const bestWay = (program, gpu, os) => adviceAt(onSystem(asked(gpu).ways[program.name], os), gpu);

function adviceAt(place, gpu, release) {
  const [status, isProjects, ...lists] = data.advice[place];
  const [[build, summary, reason], steps, notes, sources] =
    lists.map((places) => places.map((each) => filledIn(each, gpu, release)));
  return { status, isProjects, build, summary, reason, steps, notes, sources };
}
