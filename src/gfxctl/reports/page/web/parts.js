// The pieces that views share. Text reaches the page only as text nodes, never as markup.

const SYSTEMS = { linux: "Linux", windows: "Windows", wsl: "WSL" };
const MARKS = {
  supported: ["✓", "Yes"], experimental: ["~", "Experimental"], unsupported: ["✕", "No"], unknown: ["?", "Unknown"],
  official: ["✓", "Official"], published: ["~", "Unofficial"], nightly: ["~", "Nightly only"],
  broken: ["✕", "Reported broken"], none: ["✕", "No known build"],
  rocm: ["✓", "ROCm"], vulkan: ["✓", "Vulkan"], cpu: ["✕", "No known way"],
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

// Addresses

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
const gpuLink = (gpu, { rocm, pytorch } = route()) => linkTo({ gpu: gpuId(gpu), rocm, pytorch });
const componentLink = (component, gpu) => linkTo({ component: component.name, row: gpu && gpuId(gpu) });

// `on` is the cell's OS, where that is not the view's.
const cellLink = (component, gpu, release, on) => linkWith({ why: component.name, of: gpuId(gpu), at: release, on });

// The release of ROCm or PyTorch that the address names. It is "" for the usual one.
const chosenRelease = (at, axis) => (["rocm", "pytorch"].includes(axis) ? releaseNamed(axis, at[axis]) : "");

const lackedRelease = (axis, text) => text && !releaseNamed(axis, text) &&
  el("p.notice", `This page has no release “${text}” of ${data.axes[axis].title}, so the answers below are not for it.`);

// Marks

const wordFor = ({ status }) => MARKS[status][1];
const fromConfig = () => `from ${data.config.name}`;

// As on the terminal, ! marks what the project's config says. It takes an answer, a target or a component.
const ownMark = ({ isProjects }) => isProjects && [" ", el("b.own", { role: "img", title: fromConfig(), "aria-label": fromConfig() }, "!")];
const spoken = (answer) => wordFor(answer) + (answer.isProjects ? `, ${fromConfig()}` : "");

const pill = (answer, attributes, label = wordFor(answer)) =>
  el(`${attributes ? "a" : "span"}.pill.${answer.status}`, attributes ?? {},
    el("span", { "aria-hidden": "true" }, `${MARKS[answer.status][0]} `), label, ownMark(answer));

const titled = (component) => [component.title, ownMark(component)];
const named = (gpu, name = gpu.name) => [name, ownMark(gpu)];

// Commands

// Double quotes mean the same in every shell, but only single ones keep $ and the like as text.
function quoted(word) {
  if (/^[\w@.+:/=-]+$/.test(word)) return word;
  return /^[\w@.+:/= (),-]+$/.test(word) ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

const typed = (gpu) => asked(gpu).name;
const gfxctl = (...words) => ["gfxctl", ...[words, data.config?.flags ?? []].flat(Infinity).map(quoted)].join(" ");

// A release of PyTorch is answered at the newest ROCm that it is built for.
const rocmFor = (pytorch, os) => onSystem(data.axes.pytorch.rocm, os)[data.axes.pytorch.releases.indexOf(pytorch)];

// How the command line asks about components of one axis, at one release or else at the usual one.
function question(components, release, os) {
  const [{ axis }] = components;
  const flags = { rocm: () => ["--rocm", release], pytorch: () => ["--pytorch", release, "--rocm", rocmFor(release, os)] };
  const suffix = release && !flags[axis] ? `@${release}` : "";
  return ["--for", components.map((each) => each.name + suffix).join(","), (release && flags[axis]?.()) || [], "--os", os];
}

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

const whereToRun = () => `in a terminal${data.config ? `, in the folder of ${data.config.name}` : ""}`;

const inTerminal = (commands, what = "The same") =>
  el("div.stack", el("p.soft.small", `${what} ${whereToRun()}:`), commandBox([commands].flat().join("\n")));

// For commands that are too long to show unasked.
const foldedCommands = (commands, what) =>
  el("details", el("summary", `${what} ${whereToRun()}`), commandBox(commands.join("\n")));

function sourceList(sources) {
  const item = (source) =>
    /^https?:\/\//.test(source)
      ? el("a", { href: source, rel: "noreferrer" }, source.replace(/^https?:\/\/|\/blob\/[0-9a-f]{40}/g, ""))
      : source;
  return el("ul.sources.small", sources.map((source) => el("li", item(source))));
}

// Controls. Each sets one key of the address.

function tickBox(label, key) {
  const onchange = ({ target }) => go(linkWith({ [key]: target.checked && "1" }));
  return el("label", el("input", { type: "checkbox", id: `set-${key}`, checked: key in route(), onchange }), ` ${label}`);
}

// A choice draws the menu anew, which makes the browser forget what was typed into it so far.
let typedInMenu = { text: "", until: 0 };

function releaseMenu(label, key, axis, chosen, usual) {
  const releases = [...data.axes[axis].releases].reverse();
  const choose = (release, options) => go(linkWith({ [key]: release }), options);
  const onkeydown = (event) => {
    if (!/^[\w.-]$/.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const goesOn = event.timeStamp < typedInMenu.until;
    typedInMenu = { text: (goesOn ? typedInMenu.text : "") + event.key, until: event.timeStamp + 1500 };
    const release = releaseNamed(axis, typedInMenu.text) || releases.find((each) => each.startsWith(typedInMenu.text));
    if (release) choose(release, { replace: goesOn });
  };
  const origin = data.config?.[axis] === usual ? data.config.name : "default";
  return el("label", `${label} `,
    el("select", { id: `set-${key}`, onchange: ({ target }) => choose(target.value), onkeydown },
      el("option", { value: "" }, usual ? `${usual} (${origin})` : "Default"),
      releases.map((release) => el("option", { selected: release === chosen }, release))));
}

// Takes any name that the search takes, on Enter or when one is picked from the list.
function gpuField(label, key, chosen) {
  const choose = () => {
    const { found, isNear } = searchGpus(input.value);
    const gpu = gpuNamed(input.value) ?? (isNear ? undefined : found[0]);
    if (gpu) return go(linkWith({ [key]: gpuId(gpu) }));
    if (key === "vs" && !input.value.trim()) return go(linkWith({ vs: "" }));
    input.setCustomValidity("No GPU has this name.");
    input.reportValidity();
  };
  const oninput = ({ inputType }) => {
    input.setCustomValidity("");
    if (!inputType || inputType === "insertReplacementText") choose();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    choose();
  };
  const value = chosen && gpuId(chosen);
  const input = el("input", { id: `set-${key}`, list: "gpu-names", placeholder: "A product or a target", autocomplete: "off", value, oninput });
  return el("form", { onsubmit }, el("label", `${label} `, input));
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

const isCommon = (target) => target.isProjects || target.products.length > 0;
