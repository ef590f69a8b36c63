// A GPU's card, and two GPUs side by side.

function gpuView(at, gpu) {
  const { target } = gpu;
  const relatives = [target, ...target.products].filter((each) => each !== gpu);
  const about = [gpu !== target && target.name, target.architecture].filter(Boolean).join(" · ");
  return [gpu.name, [
    lackedReleases(at),
    el("div.spread",
      el("div.stack",
        el("h1", named(gpu), " ", el("span.soft", about, gpu !== target && ownMark(target))),
        officialLine(at, gpu),
        programsLine(at, gpu)),
      gpuField("Compare with", "vs")),
    sharedName(gpu),
    installCard(at, gpu),
    el("div.columns", sections().map((section) => answersCard(at, section, [gpu]))),
    relatives.length > 0 && el("div.line", el("span.soft.small", "The same target:"),
      relatives.map((each) => el("a.chip", { href: gpuLink(each) }, named(each)))),
    wholeCommand(at, [gpu]),
  ]];
}

const lackedReleases = (at) => ["rocm", "pytorch"].map((axis) => lackedRelease(axis, at[axis]));

const sharedName = (gpu) => gpu.isShared && el("p.notice",
  `The ${gpu.name} is sold as ${gpu.namesakes.map((each) => each.target.name).join(" and ")}, so these answers are `,
  `for the target ${gpu.target.name}. To see AMD's support for yours, search for the name of your processor.`);

function officialLine(at, gpu) {
  const official = componentNamed("official");
  const chosen = chosenRelease(at, official.axis);
  const releaseOn = (os) => verdictAt(official, gpu, os, chosen).release;
  const pills = data.systems.map((os) => {
    const verdict = verdictAt(official, gpu, os, chosen);
    const release = verdict.release === releaseOn(at.os) ? "" : ` (${verdict.release})`;
    const href = cellLink(official, gpu, chosen, os !== at.os && os);
    return pill(verdict, { href }, `${SYSTEMS[os]}${release}: ${wordFor(verdict).toLowerCase()}`);
  });
  const what = asked(gpu) === gpu.target ? ", for at least one product" : "";
  const when = official.axis === "rocm" ? ` in ROCm ${releaseOn(at.os)}` : "";
  return el("p.line", { id: "official" }, el("span.soft.small", `AMD's support${when}${what}`), pills);
}

function programsLine(at, gpu) {
  const pills = data.subjects.filter((each) => each.isProgram).map((program) => {
    const way = bestWay(program, gpu, at.os);
    return pill(way, { href: linkWith({ install: program.name }) }, `${program.title}: ${wordFor(way)}`);
  });
  const isLimited = ["rocm", "pytorch"].some((axis) => chosenRelease(at, axis) || data.config?.[axis]);
  const label = `Programs on ${SYSTEMS[at.os]}${isLimited ? ", with any ROCm" : ""}`;
  return el("p.line", { id: "programs" }, el("span.soft.small", label), pills);
}

// What to install

// The release from a menu that the advice is for. If both menus are set, PyTorch's counts.
function limitOn(subject, at) {
  const axis = subject.axes.findLast((each) => chosenRelease(at, each));
  return axis && { axis, release: chosenRelease(at, axis) };
}

const recommendCommand = (subject, gpu, os, limit) =>
  gfxctl("recommend", subject.name, typed(gpu), limit ? [`--${limit.axis}`, limit.release] : [], "--os", os);

function limitsInWords(subject, limit) {
  // A config's 7.2.0 takes any build for 7.2. A ROCm that came with its PyTorch goes with that PyTorch.
  const ofConfig = (axis) =>
    !(limit?.axis === "pytorch" && data.config?.hasRocmByLabel) && data.config?.[axis]?.replace(/\.0$/, "");
  const limits = subject.axes
    .map((axis) => [data.axes[axis].title, axis === limit?.axis ? limit.release : ofConfig(axis)])
    .filter(([, release]) => release);
  return limits.length ? ` for ${limits.map((each) => each.join(" ")).join(" and ")}` : "";
}

const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));

// A sentence, and on any further lines something to copy.
function stepItem(text) {
  const [sentence, ...lines] = text.split("\n");
  return el("li", withCode(sentence), lines.length > 0 && commandBox(lines.join("\n"), "step"));
}

function installCard(at, gpu) {
  const subject = subjectNamed(at.install) ?? subjectNamed("pytorch");
  const limit = limitOn(subject, at);
  const told = advice(subject, gpu, at.os, limit);
  const hasSteps = told.steps.length > 0;
  const tabs = data.subjects.map(({ name, title }) =>
    el("a", { id: `install-${name}`, href: linkWith({ install: name }), "aria-current": name === subject.name && "true" }, title));
  return el("section.card.stack", { id: "install" },
    el("div.spread",
      el("h2", `Install on ${SYSTEMS[at.os]}`, el("span.soft.small", limitsInWords(subject, limit))),
      el("nav.switch", { "aria-label": "What to install" }, tabs)),
    el("p", pill(told), " ", el("strong", told.summary)),
    (told.isProjects || !(subject.isProgram && hasSteps)) && el("p.soft.small", { id: "install-reason" }, told.reason),
    told.isProjects && el("p.small", `Without the facts in ${data.config.name}, this advice would be different.`),
    hasSteps && el("ol", told.steps.map(stepItem)),
    limit && el("p.small", el("a", { href: linkWith({ rocm: "", pytorch: "" }) }, "Clear the chosen release"), " to see other builds and ways."),
    el("details", { open: !hasSteps || subject.isProgram },
      el("summary", "Notes and sources"),
      el("div.stack",
        el("ul.small", { id: "install-notes" }, told.notes.map(stepItem)),
        el("p.soft.small", "Sources:"),
        sourceList(told.sources),
        inTerminal(recommendCommand(subject, gpu, at.os, limit)))));
}

// Components

// The command line would merge two products of one target, so those get a command each.
function supportCommands(shown, ...words) {
  const isOneTarget = new Set(shown.map((gpu) => gpu.target)).size === 1;
  return (isOneTarget ? shown.map((gpu) => [gpu]) : [shown]).map((some) => gfxctl("support", some.map(typed), words));
}

// A section at a chosen release has a command of its own, and this one is for the rest.
function wholeCommand(at, shown) {
  const isRest = sections().some(({ axis }) => chosenRelease(at, axis));
  const what = isRest ? "The sections for which no release is chosen," : "The same";
  return el("div", { id: "whole" }, inTerminal(supportCommands(shown, "--os", at.os, "--all"), what));
}

// What a reader would ask next: since when, or until when.
function lately(component, gpu, os, now) {
  if (now.hasDefect) return "known defect";
  const before = verdicts(component, gpu, os).slice(0, releasesOf(component).indexOf(now.release) + 1);
  if (before.at(-1)?.status !== now.status) return ""; // that release, but with another ROCm
  const isYes = (each) => each.status === "supported";
  const change = (words, { release }, edge) =>
    [`${words} ${release}`, !now.isProjects && ownMark({ isProjects: edge.some((each) => each.isProjects) })];
  const last = before.findLastIndex(isYes);
  if (now.status === "unsupported" && last >= 0) return change("last in", before[last], before.slice(last, last + 2));
  const gap = before.findLastIndex((each) => !isYes(each));
  if (!isYes(now) || before[gap]?.status !== "unsupported") return "";
  return change(before.slice(0, gap).some(isYes) ? "again from" : "since", before[gap + 1], before.slice(gap, gap + 2));
}

function answersCard(at, { title, axis, components }, shown) {
  const chosen = chosenRelease(at, axis);
  const usual = axis && onSystem(data.axes[axis].usual, at.os);
  const isPaired = components.some((each) => !["rocm", "none"].includes(each.axis));
  const rocm = isPaired && (chosen ? rocmFor(chosen, at.os) : onSystem(data.axes.rocm.usual, at.os));
  // A row names each of its versions that is not its section's.
  const versions = (component) => {
    const own = onSystem(component.usual, at.os);
    return [own.release !== usual && own.release, rocm && own.rocm && own.rocm !== rocm && `with ROCm ${own.rocm}`];
  };
  const rows = components.map((component) => {
    const answers = shown.map((gpu) => verdictAt(component, gpu, at.os, chosen));
    const cell = (gpu, column) => el("td", pill(answers[column], {
      href: cellLink(component, gpu, chosen),
      "aria-label": `${component.title} on ${gpu.name}: ${spoken(answers[column])}. Show why`,
    }));
    const heading = [
      el("a", { href: componentLink(component, shown[0]), title: component.summary }, titled(component)),
      !chosen && el("span.soft.small", " ", versions(component).filter(Boolean).join(" ")),
    ];
    const remark = shown.length === 1 && el("td.soft.small", lately(component, shown[0], at.os, answers[0]));
    return { name: component.name, heading, cells: [remark, shown.map(cell)], differs: answers[0].status !== answers.at(-1).status };
  });
  return el("section.card.stack", { "data-section": title },
    el("div.spread",
      el("h2", title, rocm && el("span.soft.small", ` with ROCm ${rocm}`)),
      axis && releaseMenu("Release", axis, axis, chosen, usual)),
    answersTable(at, shown, rows),
    chosen && foldedCommands(supportCommands(shown, question(components, chosen, at.os)), "This section"));
}

function answersTable(at, shown, rows) {
  const isPair = shown.length > 1;
  const kept = rows.filter(({ differs }) => differs || !(isPair && at.differences));
  if (!kept.length) return el("p.soft", "They do not differ here.");
  const column = (gpu) => el("th", { scope: "col" }, el("a", { href: gpuLink(gpu) }, named(gpu, shortName(gpu))));
  return el(isPair ? "table.answers.pair" : "table.answers",
    isPair && el("thead.small", el("tr", el("th", el("span.unseen", "Component")), shown.map(column))),
    el("tbody", kept.map(({ name, heading, cells, differs }) =>
      el(differs ? "tr.differs" : "tr", { "data-name": name }, el("th", { scope: "row" }, differs && "≠ ", heading), cells))));
}

// Two GPUs

function compareView(at, pair) {
  const title = `${pair[0].name} and ${pair[1].name}`;
  return [title, [
    lackedReleases(at),
    el("h1", named(pair[0]), " and ", named(pair[1])),
    el("div.spread",
      el("div.line", gpuField("First", "gpu", pair[0]), gpuField("Second", "vs", pair[1])),
      tickBox("Only what differs (≠)", "differences")),
    pair.map(sharedName),
    el("div.columns", buildsCard(at, pair), sections().map((section) => answersCard(at, section, pair))),
    wholeCommand(at, pair),
  ]];
}

function buildsCard(at, pair) {
  const rows = data.subjects.map((subject) => {
    const limit = limitOn(subject, at);
    const told = pair.map((gpu) => advice(subject, gpu, at.os, limit));
    const cell = (gpu, column) => el("td",
      pill(told[column], { href: linkWith({ gpu: gpuId(gpu), vs: "", differences: "", install: subject.name }) }),
      el("div.soft", told[column].build));
    const differs = told[0].status !== told[1].status || told[0].build !== told[1].build;
    const heading = [subject.title, el("span.soft.small", limitsInWords(subject, limit))];
    return { name: subject.name, heading, cells: pair.map(cell), differs };
  });
  const commands = data.subjects.flatMap((subject) =>
    pair.map((gpu) => recommendCommand(subject, gpu, at.os, limitOn(subject, at))));
  return el("section.card.stack", { id: "builds" },
    el("h2", `Builds for ${SYSTEMS[at.os]}`), answersTable(at, pair, rows), foldedCommands(commands, "These builds"));
}
