// The page: a table of workloads by scenarios, the findings, and the chosen cell.

const rowsPerPage = 15;
const verdictRank = { stuck: 3, "may-stick": 2, unknown: 1, completes: 0 };
const severityRank = { error: 3, warning: 2, note: 1 };
const meaning = {
  completes: "It finishes in every order.",
  "may-stick": "It hangs in some orders, such as this one.",
  stuck: "It hangs in every order.",
  unknown: "It could not be decided, which is not a pass.",
};

for (const w of report.workloads) w.findings = [];
for (const f of report.findings) report.workloads[f.workload]?.findings.push(f);

const findingsIn = (w, scenario) => w.findings.filter((f) => f.scenarios?.includes(scenario));

// concern ranks a cell: by its gravest finding, then by its verdict.
function concern(w, scenario) {
  return 4 * Math.max(0, ...findingsIn(w, scenario).map((f) => severityRank[f.severity])) + verdictRank[w.results[scenario].verdict];
}
const worstScenario = (w) => report.scenarios.filter((s) => w.results[s]).sort((a, b) => concern(w, b) - concern(w, a))[0];
for (const w of report.workloads) {
  // Findings of static rules have no cell, and show beside the workload's name.
  w.outside = w.findings.filter((f) => !f.scenarios).map((f) => f.severity).sort((a, b) => severityRank[b] - severityRank[a])[0];
  w.concern = Math.max(4 * (severityRank[w.outside] ?? 0), ...Object.keys(w.results).map((s) => concern(w, s)));
}

const workloads = report.workloads.toSorted((a, b) => b.concern - a.concern);
const findings = report.findings.toSorted((a, b) => severityRank[b.severity] - severityRank[a.severity]);
const address = (w, scenario) => `#${encodeURI(`${w.namespace}/${w.title}/${scenario}`.toWellFormed())}`;
let chosen = {};

function drawHeader() {
  const bySeverity = groupBy(findings, (f) => f.severity);
  const parts = [...bySeverity].map(([severity, all]) => count(all.length, severity));
  const undecided = workloads.flatMap((w) => Object.values(w.results)).filter((r) => r.verdict === "unknown").length;
  if (undecided) parts.push(count(undecided, "unknown verdict"));
  const headline = parts.join(", ") || "No findings";
  document.title = `${headline} · kubestow check`;
  fill(byId("headline"), headline);

  fill(byId("basis"), `${count(workloads.length, "workload")}. ${report.basis}`,
    report.ignored > 0 && ` ${count(report.ignored, "finding")} ignored.`);
  fill(byId("notices"), report.notices.map((text) => el("li", text))).hidden = report.notices.length === 0;
}

function cell(w, scenario) {
  const result = w.results[scenario];
  if (!result) return el("td.none", { "aria-label": "does not apply" }, "–");
  const warned = result.verdict === "completes" && findingsIn(w, scenario).some((f) => f.severity !== "note");
  return el("td", el("button.cell",
    {
      type: "button", tabindex: -1, "data-address": address(w, scenario),
      "aria-label": `${w.title}, ${scenario}: ${result.verdict}${warned ? ", with a warning" : ""}`,
      click: () => choose(w, scenario),
    },
    badge(result.verdict), warned && el("span.warned", "but warns")));
}

function findingCard(f) {
  const w = report.workloads[f.workload], scenario = f.scenarios?.[0];
  const open = () => {
    choose(w, scenario);
    byId("detail").focus();
  };
  return el("article.finding",
    el("h3", badge(f.severity), el("span", f.headline)),
    el("p.where", `${f.where} · ${f.rule}`),
    f.detail && el("p", f.detail),
    remedy(f),
    w?.results[scenario] && el("button.link", { type: "button", click: open }, `See the ${scenario} step by step`));
}

function remedy(f) {
  if (f.fix) return el("p.remedy", el("strong", "Fix "), f.fix, f.tradeOff && [el("br"), el("span.quiet", `but ${f.tradeOff}`)]);
  return f.help && el("p.remedy", el("strong", "Help "), f.help);
}

function drawLists() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const has = (text) => text.toLowerCase().includes(wanted);
  const rows = workloads.filter((w) => has(`${w.namespace}/${w.title}`) || w.findings.some((f) => has(f.rule)));
  const body = el("tbody");
  fill(byId("matrix"),
    el("thead", el("tr", ["workload", ...report.scenarios].map((name) => el("th", { scope: "col" }, name)))), body);
  paged(body, byId("matrix-more"), rows, rowsPerPage, (w) =>
    el("tr", el("th", { scope: "row" }, w.title, el("span.quiet", w.namespace), w.outside && badge(w.outside)), report.scenarios.map((s) => cell(w, s))));
  if (rows.length === 0) fill(byId("matrix-more"), el("p.empty", "No workload matches."));

  const listed = findings.filter((f) => has(`${f.namespace}/${f.headline}`) || has(f.rule));
  paged(byId("findings"), byId("findings-more"), listed, rowsPerPage, findingCard);
  if (listed.length === 0) fill(byId("findings-more"), el("p.empty", wanted ? "No finding matches." : "None."));
  markChosen();
}

// markChosen also makes the chosen cell the table's one stop for the Tab key.
function markChosen() {
  const cells = [...byId("matrix").querySelectorAll(".cell")];
  const current = chosen.w && cells.find((c) => c.dataset.address === address(chosen.w, chosen.scenario));
  for (const c of cells) {
    c.parentNode.setAttribute("aria-selected", c === current);
    c.tabIndex = c === (current ?? cells[0]) ? 0 : -1;
  }
}

function moveInTable(event) {
  const from = event.target.closest("td");
  if (!from || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter") {
    event.preventDefault();
    event.target.click();
    (byId("detail").querySelector("[aria-current]") ?? byId("detail")).focus();
    return;
  }
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  if (down === undefined) return;
  event.preventDefault();
  const rows = byId("matrix").rows;
  for (let r = from.parentNode.rowIndex + down, c = from.cellIndex + right; rows[r]?.cells[c]; r += down, c += right) {
    const button = rows[r].cells[c].querySelector(".cell");
    if (button) {
      button.click();
      button.focus();
      return;
    }
  }
}

// stepper shows a trace. It opens at the last step, which is the one that matters.
function stepper(w, frames) {
  const [drawing, show] = picture(w);
  let at;
  const steps = frames.map((frame, i) => el("button.step", { type: "button", click: () => go(i) }, el("span.index", `${i + 1}`), frame.text));
  const list = el("ol.steps", steps.map((step) => el("li", step)));
  const back = el("button", { type: "button", click: () => go(at - 1) }, "← Back");
  const next = el("button", { type: "button", click: () => go(at + 1) }, "Next →");
  const position = el("span.quiet", { role: "status" });

  function go(i) {
    at = Math.min(Math.max(i, 0), frames.length - 1);
    steps.forEach((step, j) => {
      step.tabIndex = j === at ? 0 : -1;
      step.classList.toggle("ahead", j > at);
      if (j === at) step.setAttribute("aria-current", "step");
      else step.removeAttribute("aria-current");
    });
    back.setAttribute("aria-disabled", at === 0);
    next.setAttribute("aria-disabled", at === frames.length - 1);
    position.textContent = `Step ${at + 1} of ${frames.length}`;
    show(frames.slice(0, at + 1));
    requestAnimationFrame(() => (list.scrollTop = steps[at].offsetTop - list.clientHeight / 2));
  }

  function keydown(event) {
    const to = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(to);
    steps[at].focus();
  }

  go(Infinity);
  return [el("div", { keydown }, el("div.controls", el("h3", "What happens"), position, back, next), list), drawing];
}

function runningPicture(w) {
  const [drawing, show] = picture(w);
  show([{ steps: (w.running ?? []).map((node) => ({ action: "runs", node })) }]);
  return [el("div.controls", el("h3", w.running ? "Where it runs now" : "The cluster")), drawing];
}

function choose(w, scenario) {
  chosen = { w, scenario };
  markChosen();
  const result = w.results[scenario];
  const fact = (name, value) => value && el("div", el("dt", name), el("dd", value));
  const worst = (n) => n && (result.exact ? number(n) : n < w.replicas && `no more than ${number(n)}`);
  const own = findingsIn(w, scenario);
  fill(byId("detail"),
    el("div.toolbar", el("h2", w.title, el("span.quiet", ` · ${scenario}`)), badge(result.verdict)),
    el("div.body",
      el("p.lead", el("strong", meaning[result.verdict]), result.explanation),
      own.map((f) => [!result.explanation && el("p.lead", badge(f.severity), " ", f.detail), remedy(f)]),
      el("dl.facts",
        fact("Namespace", w.namespace), fact("Replicas", number(w.replicas)),
        fact(scenario === "drain" ? "Node drained" : "Zone lost", result.target),
        fact("Most on a node", worst(result.worstNode)), fact("Most in a zone", worst(result.worstZone)),
        fact("Fewest nodes needed", w.fewestNodes && number(w.fewestNodes))),
      result.frames ? stepper(w, result.frames) : runningPicture(w)));
  // A page in a sandboxed frame may not change its address, and works without.
  try { history.replaceState(null, "", address(w, scenario)); } catch {}
}

function chooseFromAddress() {
  for (const w of workloads) {
    const scenario = Object.keys(w.results).find((s) => address(w, s) === location.hash);
    if (scenario) return choose(w, scenario);
  }
  const first = workloads.find(worstScenario);
  if (first) choose(first, worstScenario(first));
  else byId("detail").hidden = true;
}

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
}

byId("theme").addEventListener("click", switchTheme);
byId("filter").addEventListener("input", drawLists);
byId("matrix").addEventListener("keydown", moveInTable);
byId("detail").addEventListener("keydown", (event) => event.key === "Escape" && byId("matrix").querySelector("[tabindex='0']")?.focus());
addEventListener("hashchange", chooseFromAddress);
drawHeader();
drawLists();
chooseFromAddress();
