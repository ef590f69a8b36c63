// Shows what the address names, and keeps the address up to date.

const [view, detail, searchBox] = ["view", "detail", "search"].map((id) => document.getElementById(id));
let shown; // the route of the view, without the open cell

function go(hash, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  render();
}

const withoutCell = ({ why, of, at, on, ...rest }) => rest;
const closeCell = () => go(address(withoutCell(route())));

function chooseView(at) {
  const [gpu, other, component] = [gpuNamed(at.gpu), gpuNamed(at.vs), componentNamed(at.component)];
  if (gpu) return other ? compareView(at, [gpu, other]) : gpuView(at, gpu);
  if (component) return componentView(at, component);
  const query = at.q || at.gpu || at.component; // a link with a name that the data lacks
  return query ? searchView({ ...at, q: query }) : homeView(at);
}

function render() {
  const at = route();
  const focused = document.activeElement.id;
  if (!shown || address(withoutCell(at)) !== address(shown)) renderView(withoutCell(at), focused);
  const [component, gpu] = [componentNamed(at.why), gpuNamed(at.of)];
  if (component && gpu) {
    detail.replaceChildren(cellView(at, component, gpu));
    if (!detail.open) detail.showModal();
  } else {
    detail.close();
    detail.replaceChildren();
  }
  if (focused !== "view" && document.activeElement === document.body) document.getElementById(focused)?.focus();
}

function renderView(at, focused) {
  const isElsewhere = shown && ["gpu", "component", "q"].some((key) => shown[key] !== at[key]);
  shown = at;
  const [title, elements] = chooseView(at);
  view.replaceChildren(...elements.flat(Infinity).filter(Boolean));
  document.title = title ? `${title} · AMD GPU support` : "AMD GPU support";
  document.getElementById("announce").textContent = title;
  document.getElementById("home").href = linkTo({});
  document.getElementById("systems").replaceChildren(...data.systems.map((os) =>
    el("a", { id: `os-${os}`, href: address({ ...at, os }), "aria-current": os === at.os && "true" }, SYSTEMS[os])));
  if (searchBox.value.trim() !== (at.q ?? "")) searchBox.value = at.q ?? "";
  const isChoosing = focused === "set-gpu" || (focused === "search" && !at.gpu && !at.component);
  if (isElsewhere && !isChoosing) {
    view.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  openGrid();
}

// Says on every view whose page this is, where the config changes anything.
function tellOfConfig({ name, hasFacts, ...versions }) {
  const stated = ["rocm", "pytorch"].filter((axis) => versions[axis]).map((axis) => `${data.axes[axis].title} ${versions[axis]}`);
  if (!hasFacts && !stated.length) return;
  const line = document.getElementById("project");
  line.hidden = false;
  line.append(`This page follows ${name}${stated.length ? `, which sets ${stated.join(" and ")}` : ""}.`);
  if (hasFacts) line.append(" What is marked ! comes from that file, and not from AMD or another source.");
}

function start() {
  prepareSearch();
  if (data.config) tellOfConfig(data.config);
  document.body.append(el("datalist", { id: "gpu-names" }, gpus.map(gpuId).sort(byName.compare).map((value) => el("option", { value }))));
  document.getElementById("about").append(
    `gfxctl ${data.version} made this page from its data of ${data.date}`,
    data.config?.hasFacts ? `, with the additions and overrides of ${data.config.name}. ` : ". ",
    "It is not AMD's. Where no source says, the answer is unknown. ",
    "Where neither a command nor a config names a version, the command follows the ROCm, PyTorch and Python of the machine that it runs on.");
  // One search is one step for the back button, however many letters it took.
  searchBox.oninput = () => go(linkTo({ q: searchBox.value.trim() }), { replace: "q" in route() });
  document.getElementById("search-form").onsubmit = (event) => {
    event.preventDefault();
    view.querySelector("#near a")?.focus(); // only the reader can tell whether it is the GPU
    view.querySelector("#results a")?.click();
  };
  detail.oncancel = (event) => {
    event.preventDefault();
    closeCell();
  };
  detail.onclick = (event) => event.target === detail && closeCell();
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select") || detail.open) return;
    event.preventDefault();
    searchBox.focus();
  });
  addEventListener("scroll", keepHeadingsInView);
  addEventListener("hashchange", render);
  render();
}

loadData().then(start, (failure) => view.append(`This browser cannot unpack the page's data: ${failure}`));
