// One verdict with its reason and sources, in a dialog over any view.

const BASES = {
  measured: "This was measured in the published package.",
  cited: "A source states this.",
  inferred: "This is inferred from the sources.",
  assumed: "This is assumed from an earlier release.",
  override: "This rests on what the project's config says.",
  none: "No source says.",
};

function cellView(at, component, gpu) {
  const { axis } = component;
  const os = data.systems.includes(at.on) ? at.on : at.os;
  const chosen = releaseNamed(axis, at.at);
  const usual = onSystem(component.usual, os);
  const verdict = verdictAt(component, gpu, os, chosen);
  const rocm = chosen ? axis === "pytorch" && rocmFor(chosen, os) : axis !== "rocm" && usual.rocm;
  const sources = verdict.sources.map((source) => data.texts[source]);
  const hasReleases = axis !== "none";
  return el("div.stack", { "data-status": verdict.status, "data-basis": verdict.basis, "data-version": verdict.release },
    el("div.spread", el("h2", { id: "detail-title" }, titled(component), " on ", named(gpu)),
      el("button", { id: "close", autofocus: true, onclick: closeCell }, "Close")),
    hasReleases && lackedRelease(axis, at.at),
    sharedName(gpu),
    el("div.spread",
      el("p", pill(verdict), el("span.soft.small", ` on ${SYSTEMS[os]}${rocm ? ` with ROCm ${rocm}` : ""}. ${BASES[verdict.basis]}`)),
      hasReleases && releaseMenu(data.axes[axis].title, "at", axis, chosen, usual.release)),
    el("p", { id: "reason" }, filledIn(verdict.reason, gpu, verdict.release)),
    sources.length > 0 && [el("h3", "Sources"), sourceList(sources)],
    inTerminal(gfxctl("support", typed(gpu), question([component], chosen, os), "--why")));
}
