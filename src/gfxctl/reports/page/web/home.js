// The first view, and the results of a search. Each view gives a title and the elements to show.

const FIRST_ASKED = ["official", "rocblas", "hipblaslt", "miopen", "pytorch-flash-attention", "triton", "vllm"];
const MOST_RESULTS = 24;

function homeView(at) {
  const shown = data.targets.filter((target) => at.all || isCommon(target)).reverse();
  const chips = (components) => components.map((each) => el("a.chip", { href: componentLink(each) }, titled(each)));
  return ["", [
    el("div.stack",
      el("h1", "What works on an AMD GPU?"),
      el("p.soft", "Pick a GPU to see what to install, or a library to see which GPUs it has in each release. Every answer gives its reason and its sources."),
      el("div.line", chips(FIRST_ASKED.map(componentNamed).filter(Boolean)))),
    el("div.spread", el("h2", "GPUs"), tickBox("Also targets with no product", "all")),
    el("p.soft.small", "AMD's official support goes by product, and may leave out some products of a target. Search for yours."),
    el("div.tiles", shown.map((target) => gpuTile(target, at.os))),
    foldedCommands(shown.map((target) => tileCommand(target, at.os)), "The same"),
    el("h2", "Libraries and features"),
    el("div.columns", sections().map((each) => el("section.card.stack", el("h3", each.title), el("div.line", chips(each.components))))),
  ]];
}

const isSubject = (topic) => data.subjects.includes(topic);

// It answers for one topic, which is a package, a program or a component.
function gpuTile(gpu, os, topic = subjectNamed("pytorch")) {
  const { target } = gpu;
  const names = gpu === target ? gpu.products.map(shortName) : [];
  const more = names.length > 4 ? ` and ${names.length - 4} more` : "";
  const answer = isSubject(topic) ? advice(topic, gpu, os) : verdictAt(topic, gpu, os);
  const opened = isSubject(topic) ? { install: topic.name !== "pytorch" && topic.name } : { why: topic.name, of: gpuId(gpu) };
  return el("a.card.tile", { href: linkTo({ gpu: gpuId(gpu), ...opened }) },
    el("span.spread", el("strong", named(gpu)), el("span.soft.small", target.architecture, gpu !== target && ownMark(target))),
    el("span.soft.small", gpu === target ? names.slice(0, 4).join(", ") + more : target.name),
    el("span", pill(answer, null, `${topic.title}: ${wordFor(answer)}`)));
}

const tileCommand = (gpu, os, topic = subjectNamed("pytorch")) =>
  isSubject(topic) ? recommendCommand(topic, gpu, os) : gfxctl("support", typed(gpu), question([topic], "", os));

function searchView(at) {
  const { found, isNear, topic } = search(at.q);
  const shown = found.slice(0, MOST_RESULTS);
  const tile = (each) => each.target ? gpuTile(each, at.os, topic) :
    el("a.card.tile", { href: componentLink(each) }, el("strong", titled(each)), el("span.soft.small", each.summary));
  const count = isNear ? 0 : found.length;
  const title = `${count === 1 ? "1 match" : `${count || "No"} matches`} for “${at.q}”`;
  const commands = shown.filter((each) => each.target).map((gpu) => tileCommand(gpu, at.os, topic));
  if (commands.length < shown.length) commands.push(gfxctl("list", "components"));
  return [title, [
    el("h1", title),
    isNear && found.length > 0 && el("p.notice", "These are other GPUs, with names that are near to it."),
    el("div.tiles", { id: isNear ? "near" : "results" }, shown.map(tile)),
    found.length > MOST_RESULTS && el("p.soft", `These are the first ${MOST_RESULTS}. Type more to narrow them.`),
    found.length > 0 && foldedCommands(commands, "The same"),
    !count && el("p.soft", "Try fewer words, or the target. On a machine with the GPU, this command prints it."),
    !count && commandBox("gfxctl detect", "step"),
  ]];
}
