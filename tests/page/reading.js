// What the page shows, read from its elements alone, with the commands that it prints for each part.
const all = (within, selector) => [...(within?.querySelectorAll(selector) ?? [])];
const text = (within, selector) => within.querySelector(selector)?.textContent ?? null;
const commands = (within) => all(within, "code[data-kind=gfxctl]").flatMap((code) => code.textContent.split("\n"));
const pill = (node) => ({ status: node.classList[1], marked: !!node.querySelector(".own"), label: node.textContent });
const sources = (within) => all(within, ".sources li").map((item) => item.querySelector("a")?.getAttribute("href") ?? item.textContent);
const table = (within) => all(within, "tbody tr").map((row) => ({
  name: row.dataset.name,
  heading: text(row, "th"),
  pills: all(row, ".pill").map(pill),
  builds: all(row, "td div").map((build) => build.textContent),
}));
const sentence = (item) => [...item.childNodes]
  .map((node) => node.matches?.(".command") ? `\n${text(node, "code")}` : node.tagName ? `\`${node.textContent}\`` : node.textContent)
  .join("");
const part = (selector, read) => {
  const node = document.querySelector(selector);
  return node && { commands: commands(node), ...read(node) };
};

return {
  install: part("#install", (node) => ({
    ...pill(node.querySelector(".pill")),
    summary: text(node, "strong"),
    reason: text(node, "#install-reason"),
    steps: all(node, "ol > li").map(sentence),
    notes: all(node, "#install-notes > li").map(sentence),
    sources: sources(node),
  })),
  card: part("#whole", () => ({
    programs: all(document, "#programs .pill").map(pill),
    official: all(document, "#official .pill:not([href*='&on='])").map(pill),
    sections: all(document, "[data-section]").map((node) => ({
      commands: commands(node),
      release: node.querySelector("select")?.selectedOptions[0].textContent.split(" ")[0] ?? null,
      rows: table(node),
    })),
  })),
  builds: part("#builds", (node) => ({ rows: table(node) })),
  grid: part("main:has(.grid)", (node) => ({
    columns: all(node, "thead th").slice(1).map((heading) => heading.textContent.replace(" this project", "").split(" to ")),
    rows: all(node, "tr[data-name]").map((row) => ({
      name: row.dataset.name,
      cells: all(row, "td a").map((cell) => ({ status: cell.className, marked: cell.textContent.includes("!") })),
    })),
  })),
  tiles: part("main:has(.tile .pill)", (node) => ({
    pills: all(node, ".tile .pill").map(pill),
  })),
  cell: part("dialog[open]", (node) => ({
    ...node.firstChild.dataset,
    marked: pill(node.querySelector(".pill")).marked,
    reason: text(node, "#reason"),
    sources: sources(node),
  })),
};
