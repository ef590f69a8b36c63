// The pieces that views share. Text reaches the page only as text nodes, never as markup.

const SYSTEMS = { linux: "Linux", windows: "Windows", wsl: "WSL" };
const MARKS = {
  supported: ["✓", "Yes"], experimental: ["~", "Experimental"], unsupported: ["✕", "No"], unknown: ["?", "Unknown"],
  official: ["✓", "Official"], published: ["~", "Unofficial"], nightly: ["~", "Nightly only"],
  broken: ["✕", "Reported broken"], none: ["✕", "No known build"],
  rocm: ["✓", "ROCm"], vulkan: ["✓", "Vulkan"], cpu: ["✕", "No known way"],
};
const BASES = {
  measured: "This was measured in the published package.",
  cited: "A source states this.",
  inferred: "This is inferred from the sources.",
  assumed: "This is assumed from an earlier release.",
  override: "The project's config says this.",
  none: "No source says.",
};

// el("a.chip", { href }, "text", node, [more]) makes an element. False and null children are left out.
function el(kind, ...rest) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...rest.flat(Infinity).filter(Boolean));
  return node;
}

// The address holds the whole state of the page, as in #gpu=gfx1100&os=windows.
function route() {
  const at = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { ...at, os: data.systems.includes(at.os) ? at.os : data.os };
}

function address(at) {
  const kept = Object.entries(at).filter(([key, value]) => value && !(key === "os" && value === data.os));
  return `#${new URLSearchParams(kept)}`;
}

const linkTo = (view) => address({ ...view, os: route().os });
const linkWith = (changes) => address({ ...route(), ...changes });
const gpuLink = (gpu) => linkTo({ gpu: gpuId(gpu) });
const componentLink = (component) => linkTo({ component: component.name });
const cellLink = (component, gpu, release, changes) =>
  linkWith({ why: component.name, of: gpuId(gpu), at: release, ...changes });

const pill = (status, attributes, label = MARKS[status][1]) =>
  el(`${attributes ? "a" : "span"}.pill.${status}`, attributes ?? {},
    el("span", { "aria-hidden": "true" }, `${MARKS[status][0]} `), label);

// Double quotes mean the same in every shell, but only single ones keep $ and the like as text.
function quoted(word) {
  if (/^[\w@.+:/=-]+$/.test(word)) return word;
  return /^[\w@.+:/= ()-]+$/.test(word) ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

const typed = (gpu) => (gpu.isShared ? gpu.target.name : gpu.name);
const gfxctl = (...words) => ["gfxctl", ...words.flat(Infinity).map(quoted)].join(" ");

function commandBox(text, kind = "gfxctl") {
  const words = text.split(/([ \n])/).map((part, at) => (at % 2 ? part : el("span", part)));
  const code = el("code", { "data-kind": kind }, words);
  const copy = async ({ target: button }) => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  };
  return el("div.command", code, el("button", { onclick: copy }, "Copy"));
}

const inTerminal = (...words) => el("div.stack", el("p.soft.small", "The same in a terminal:"), commandBox(gfxctl(words)));

const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));

// A sentence, and on any further lines something to copy.
function stepItem(text) {
  const [sentence, ...lines] = text.split("\n");
  return el("li", withCode(sentence), lines.length > 0 && commandBox(lines.join("\n"), "step"));
}

function sourceList(sources) {
  const item = (source) =>
    /^https?:\/\//.test(source)
      ? el("a", { href: source, rel: "noreferrer" }, source.replace(/^https?:\/\/|\/blob\/[0-9a-f]{40}/g, ""))
      : source;
  return el("ul.sources.small", sources.map((source) => el("li", item(source))));
}

// A menu or a tick box that sets one key of the address.
function menu(label, key, choices, chosen) {
  const options = choices.map(([value, text = value]) => el("option", { value, selected: value === chosen }, text));
  const onchange = ({ target }) => go(linkWith({ [key]: target.value }));
  return el("label", `${label} `, el("select", { id: `set-${key}`, onchange }, options));
}

function tickBox(label, key) {
  const onchange = ({ target }) => go(linkWith({ [key]: target.checked && "1" }));
  return el("label", el("input", { type: "checkbox", id: `set-${key}`, checked: key in route(), onchange }), ` ${label}`);
}

const releaseMenu = (axis, key, chosen, label) =>
  menu(label, key, [...data.axes[axis].releases].reverse().map((release) => [release]), chosen);

// The release that the address names for an axis, else the newest.
function chosenRelease(axis, named) {
  const { releases, newest } = data.axes[axis];
  return releases.includes(named) ? named : newest;
}

// PyTorch's answers are for the newest ROCm that each release is built for.
function builtFor(axis, named, os) {
  const { releases, rocm } = data.axes[axis] ?? {};
  return rocm ? ` with ROCm ${rocm[data.systems.indexOf(os)][releases.indexOf(chosenRelease(axis, named))]}` : "";
}

// How the command line asks for a component at one release.
function question(component, release) {
  if (!release) return ["--for", component.name];
  if (["rocm", "pytorch"].includes(component.axis)) return ["--for", component.name, `--${component.axis}`, release];
  return ["--for", `${component.name}@${release}`];
}

function sections() {
  const of = (test) => data.components.filter((each) => test(each.axis));
  return [
    { title: "ROCm", axis: "rocm", components: of((axis) => axis === "rocm") },
    { title: "PyTorch", axis: "pytorch", components: of((axis) => axis === "pytorch") },
    { title: "Other projects", components: of((axis) => !["rocm", "pytorch", "none"].includes(axis)) },
    { title: "Hardware", components: of((axis) => axis === "none") },
  ];
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}

const family = (target) => target.architecture ?? "Other";
const isCommon = (target) => target.added || target.products.length > 0;
