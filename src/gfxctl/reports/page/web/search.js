// Finds GPUs and components by the names that people type.

const BRANDS = new Set(["amd", "radeon", "instinct", "rx", "pro", "ai", "graphics"]);
const PCI_ID = /(?:(?:0x)?1002:(?:0x)?|0x|ven_1002&dev_)([0-9a-f]{4})\b/i; // as lspci, sysfs and Windows write it

// "RX 7900XT" has the parts rx, 7900 and xt.
const partsOf = (text) => text.toLowerCase().replace(/\((tm|r)\)/g, " ").match(/\p{L}+|\p{N}+/gu) ?? [];
const squeezed = (text) => partsOf(text).join("");

function prepareSearch() {
  const prepare = (each, names, about) => Object.assign(each, {
    spellings: names.map((name) => ({ parts: partsOf(name), whole: squeezed(name) })),
    about: squeezed(about),
  });
  for (const gpu of gpus) prepare(gpu, [gpu.name, ...gpu.also], `${gpu.target.name} ${gpu.target.architecture ?? ""}`);
  for (const each of data.components) prepare(each, [each.name, each.title], each.summary);
}

// The result has `found`, best first. `isNear` says that these only resemble the query, and `topic`
// is the package, program or component that the query names beside a GPU.
function search(query) {
  const device = PCI_ID.exec(query);
  if (device) return { found: data.targets.filter(({ also }) => also.includes(`1002:${device[1].toLowerCase()}`)) };
  const typed = query.split(/\s+/).filter((word) => !["", "amd"].includes(squeezed(word)));
  const words = typed.filter((word) => !/^(graphics|on|for)$/i.test(word));
  if (!words.length) return { found: [] };
  const found = [typed, words].map(matching).find((each) => each.length);
  return found ? { found } : withTopic(words) ?? resembling(words);
}

function matching(words) {
  const typed = { parts: words.flatMap(partsOf), words: words.map(squeezed), whole: squeezed(words.join(" ")) };
  const ranked = [...gpus, ...data.components]
    .map((each) => ({ each, far: Math.min(...each.spellings.map((spelling) => distance(typed, spelling, each.about))) }))
    .filter(({ far }) => far < Infinity);
  // Of those that fit alike, products come first. A whole name goes to the first product in the data
  // that has it, as on the command line.
  const turn = ({ each, far }) => (each.place === undefined ? data.products.length : far < 1 ? each.place : 0);
  return ranked.sort((a, b) => a.far - b.far || turn(a) - turn(b)).map(({ each }) => each);
}

// Zero is the very name, and Infinity is no match. A brand that was left out counts for little.
function distance(typed, { parts, whole }, about) {
  if (whole === typed.whole) return 0;
  const untyped = [...parts];
  if (typed.parts.every((part) => untyped.includes(part) && untyped.splice(untyped.indexOf(part), 1))) {
    return untyped.reduce((sum, part) => sum + (BRANDS.has(part) ? 0.1 : 1), 0.01);
  }
  if (whole.endsWith(typed.whole)) return 100;
  if (whole.includes(typed.whole)) return 101;
  if (typed.words.every((word) => whole.includes(word))) return 102;
  return typed.words.every((word) => whole.includes(word) || about.includes(word)) ? 103 : Infinity;
}

// For "pytorch 7800xt" or "mi50 rocblas". The longest topic is tried first.
function withTopic(words) {
  const topics = [...data.subjects, ...data.components];
  for (let count = words.length - 1; count > 0; count--) {
    const splits = [[words.slice(0, count), words.slice(count)], [words.slice(-count), words.slice(0, -count)]];
    for (const [named, rest] of splits) {
      const name = squeezed(named.join(" ")).replace(/^torch$/, "pytorch");
      const topic = topics.find((each) => squeezed(each.name) === name || squeezed(each.title) === name);
      const result = topic && searchGpus(rest.join(" "));
      if (result?.found.length) return { ...result, topic };
    }
  }
  return null;
}

function searchGpus(query) {
  const { found, isNear } = search(query);
  return { found: found.filter((each) => each.target), isNear };
}

// A shop's "Sapphire Pulse RX 7900 XTX 24GB" holds a whole name, and is that GPU. Where a short word
// or a number follows the name, as in "RX 6800 XTX", it may be another model, and so is only near.
function resembling(words) {
  const parts = partsOf(words.join(" ").replace(/\b\d+ ?g(i?b)?\b/gi, " "));
  const text = ` ${parts.join(" ")} `;
  const core = (gpu) => partsOf(shortName(gpu));
  const isHeld = (gpu) =>
    core(gpu).length > 1 && new RegExp(` ${core(gpu).join(" ")} (?:$|oc |\\p{L}{4})`, "u").test(text);
  const hasNumber = (gpu) => core(gpu).some((part) => /^\d\d/.test(part) && parts.includes(part));
  const related = gpus.filter(hasNumber);
  const held = related.filter(isHeld).sort((a, b) => core(b).length - core(a).length);
  if (held.length) return { found: held };
  const shared = (gpu) => core(gpu).filter((part) => text.includes(` ${part}`)).length / core(gpu).length;
  return { found: related.sort((a, b) => shared(b) - shared(a)), isNear: true };
}
