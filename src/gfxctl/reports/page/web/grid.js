// A component's grid of targets by releases.

const markOf = ({ status, hasDefect, isProjects }) => MARKS[status][0] + (hasDefect ? "*" : "") + (isProjects ? "!" : "");

function componentView(at, component) {
  // The GPU whose card led here takes its target's row, since a product may have answers of its own.
  const chosen = gpuNamed(at.row);
  const shown = data.targets
    .filter((target) => at.all || isCommon(target) || target === chosen?.target)
    .map((target) => (target === chosen?.target ? chosen : target))
    .reverse();
  const rows = new Map(shown.map((gpu) => [gpu, verdicts(component, gpu, at.os)]));
  const columns = gridColumns(at, component, [...rows.values()]);
  const heading = ({ from, to, isConfigs }) =>
    el(isConfigs ? "th.chosen" : "th", { scope: "col" }, from ?? "In the hardware",
      from !== to && el("span", ` to ${to}`), isConfigs && el("span", " this project"));
  const family = ([name, members]) => el("tbody",
    el("tr.family",
      el("th", { scope: "rowgroup" }, name, ownMark({ isProjects: members.every((gpu) => gpu.target.isProjects) })),
      el("td", { colspan: columns.length })),
    members.map((gpu) => gridRow(component, gpu, gpu === chosen, rows.get(gpu), columns)));
  const corner = el("th", { scope: "col" }, component.title, columns[0].from && el("span", `${data.axes[component.axis].title} releases`));
  const table = el("table.grid", { onkeydown: moveInGrid },
    el("thead", el("tr", corner, columns.map(heading))),
    grouped(shown, (gpu) => gpu.target.architecture || "Other").map(family));
  const firstRow = table.querySelector("tr.chosen") ?? table.querySelector("tr[data-name]");
  const firstColumn = table.querySelector("thead .chosen")?.cellIndex ?? columns.length;
  firstRow.cells[firstColumn].firstChild.tabIndex = 0;
  return [component.title, [
    el("div.stack", el("h1", titled(component), " ", el("span.soft", `on ${SYSTEMS[at.os]}`)), el("p.soft", component.summary)),
    el("div.spread",
      el("div.line", ["supported", "experimental", "unsupported", "unknown"].map((status) => pill({ status })),
        el("span.soft.small", "* is a known defect. Choose a cell for its reason; arrow keys move between cells.")),
      el("div.line", releasesOf(component).length > 1 && tickBox("Every release", "every"), tickBox("Every target", "all"))),
    el("div.card.scroll", { tabindex: -1 }, table), // or Firefox would make it a stop for the Tab key
    foldedCommands(gridCommands(component, shown.map(typed), columns, at.os), "The same"),
  ]];
}

// Neighbouring releases share a column while no row's mark changes. AMD's branches stay apart.
// `last` is the place in a row of the verdict that the column shows.
function gridColumns(at, component, rows) {
  if (!releasesOf(component).length) return [{ last: 0 }];
  const columns = [];
  releasesOf(component).forEach((release, place) => {
    const isSame = place > 0 && !at.every && /^\d/.test(release) &&
      rows.every((row) => markOf(row[place]) === markOf(row[place - 1]));
    if (!isSame) columns.push({ from: release });
    Object.assign(columns.at(-1), { to: release, last: place });
    if (release === data.config?.[component.axis]) columns.at(-1).isConfigs = true;
  });
  return columns;
}

function gridRow(component, gpu, isChosen, answers, columns) {
  const { target } = gpu;
  const cell = ({ from, to, last }) => {
    const verdict = answers[last];
    const releases = !from ? "" : from === to ? `, ${from}` : `, ${from} to ${to}`;
    const label = `${gpu.name}${releases}: ${spoken(verdict)}${verdict.hasDefect ? ", with a known defect" : ""}`;
    const attributes = { href: cellLink(component, gpu, to), tabindex: -1, title: label, "aria-label": label };
    return el("td", el(`a.${verdict.status}`, attributes, markOf(verdict)));
  };
  const products = gpu !== target ? shortName(gpu) : !isChosen && target.products.map(shortName).join(", ");
  return el(isChosen ? "tr.chosen" : "tr", { "data-name": target.name, "aria-current": isChosen && "true" },
    el("th", { scope: "row" },
      el("a", { href: gpuLink(gpu), tabindex: -1 }, named(target)), products && el("span", { title: products }, products)),
    columns.map(cell));
}

function gridCommands(component, names, columns, os) {
  if (component.axis !== "none" && component.followsHistory) return [gfxctl("history", names, question([component], "", os))];
  return columns.map(({ to }) => gfxctl("support", names, question([component], to, os)));
}

// Scrolling

// Brings a cell into view, clear of the headings and the first column, which stay where they are.
function reveal(cell) {
  const box = cell.closest(".scroll");
  const corner = box.querySelector("thead th");
  box.style.scrollPadding = `${corner.offsetHeight}px 0 0 ${corner.offsetWidth}px`;
  document.documentElement.style.scrollPaddingTop = `${corner.offsetHeight}px`;
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
  keepHeadingsInView();
}

// A grid opens on the project's release or else the newest, and on the row that the address names.
function openGrid() {
  const cell = view.querySelector(".grid [tabindex='0']");
  if (!cell) return;
  const [box, chosen, top] = [cell.closest(".scroll"), cell.closest("tr.chosen"), scrollY];
  if (chosen) box.scrollTop = chosen.offsetTop - box.clientHeight / 4;
  reveal(cell.parentElement);
  if (!chosen) scrollTo(0, top);
}

// The headings stick to the top of the grid's box, which itself may be scrolled off the screen.
function keepHeadingsInView() {
  const box = view.querySelector(".scroll");
  box?.style.setProperty("--scrolled-past", `${Math.max(0, -box.getBoundingClientRect().top - box.clientTop)}px`);
}

// The grid is one stop for the Tab key, and the arrow keys move within it.
function moveInGrid(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const rows = [...event.currentTarget.querySelectorAll("tr[data-name]")];
  const cell = event.target.parentElement;
  const next = rows[rows.indexOf(cell.parentElement) + step[0]]?.cells[cell.cellIndex + step[1]]?.firstChild;
  if (!next) return;
  event.currentTarget.querySelector("[tabindex='0']").tabIndex = -1;
  next.tabIndex = 0;
  next.focus({ preventScroll: true });
  reveal(next.closest("td") ?? next.closest("tr").cells[1]);
}
