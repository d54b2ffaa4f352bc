// The picture: zones, nodes and pods at one point of a trace.

// Up to this many nodes are all drawn. Past it, only those that something happens on.
const allNodesLimit = 36;
const cardsPerPage = 12;

// replay returns the state of the cluster after the given steps.
function replay(steps) {
  const scene = {
    pods: new Map(), pending: [], refusals: [],
    added: new Set(), cordoned: new Set(), lostZones: new Set(), touched: new Set(),
  };
  for (const step of steps) {
    if (step.node !== undefined && !scene.pods.has(step.node)) scene.pods.set(step.node, []);
    const here = scene.pods.get(step.node) ?? [];
    const pod = { other: step.other, name: step.pod, revision: step.revision, leaving: false };
    const same = (p) => p.other === pod.other && p.revision === pod.revision && p.name === pod.name;
    const remove = (list, matches) => list.some((p, i) => matches(p) && list.splice(i, 1));
    // Refusals hold until something changes.
    if (step.action !== "blocked") scene.refusals = step.refusals ?? [];
    switch (step.action) {
      case "scheduled":
        remove(scene.pending, same);
        here.push(pod);
        break;
      case "runs":
        here.push(pod);
        break;
      case "stopping":
      case "evicted":
        if (step.node === undefined) remove(scene.pending, same);
        else (here.find((p) => same(p) && !p.leaving) ?? pod).leaving = true;
        break;
      case "gone":
        if (!remove(here, (p) => same(p) && p.leaving)) remove(here, same);
        break;
      case "pending":
        if (!pod.name || !scene.pending.some(same)) scene.pending.push(pod);
        break;
      case "node-added":
        scene.added.add(step.node);
        break;
      case "cordoned":
        scene.cordoned.add(step.node);
        break;
      case "zone-lost":
        scene.lostZones.add(step.zone);
        break;
    }
  }
  scene.refusalOf = new Map();
  scene.refusals.forEach((refusal, r) => {
    for (const [first, last] of report.nodeSets[refusal.nodeSet]) for (let i = first; i <= last; i++) scene.refusalOf.set(i, r);
  });
  return scene;
}

// podChips draws pods, with one chip for all that are alike.
function podChips(pods, workload) {
  const label = (p) => (p.name ?? p.other ?? workload.title.slice(workload.title.indexOf("/") + 1)) + (p.revision ? ` (${p.revision})` : "");
  return [...groupBy(pods, (p) => label(p) + p.leaving).values()].map((alike) => {
    const p = alike[0];
    const look = p.leaving ? "leaving" : p.other ? "other" : p.revision === "old" ? "old" : "own";
    return el(`span.pod.${look}`, label(p), alike.length > 1 && el("b", ` ×${alike.length}`), p.leaving && el("i", " stopping"));
  });
}

const letter = (r) => [el("span.letter", String.fromCharCode(65 + (r % 26))), " "];
const tag = (text) => [" ", el("span.tag", text)];

function refusalLine(scene, i) {
  const r = scene.refusalOf.get(i);
  return r !== undefined && el("span.refusal", letter(r), scene.refusals[r].filter.replaceAll("-", " ").replace("anti ", "anti-"));
}

function nodeCard(i, scene, workload) {
  const node = report.nodes[i];
  const cordoned = node.cordoned || scene.cordoned.has(i);
  const traits = (title, indexes) => indexes && [el("dt", title), indexes.map((t) => el("dd", report.traits[t]))];
  const card = el("details.node",
    el("summary",
      el("span.name", node.name, cordoned && tag("cordoned"), node.added && tag("added")),
      el("span.pods", podChips(scene.pods.get(i) ?? [], workload)),
      refusalLine(scene, i)),
    el("dl",
      traits("Labels", node.labels), traits("Taints", node.taints),
      el("dt", "Pods at the start"), el("dd", number(node.pods ?? 0))));
  card.classList.toggle("changed", scene.touched.has(i));
  card.classList.toggle("closed", cordoned);
  return card;
}

function cards(nodes, scene, workload, pageSize) {
  const list = el("div.nodes"), footer = el("div");
  paged(list, footer, nodes, pageSize, (i) => nodeCard(i, scene, workload));
  return [list, footer];
}

// tally counts a zone's nodes by why they refuse, and lists them on request.
function tally(nodes, scene, workload) {
  const groups = [...groupBy(nodes, (i) => scene.refusalOf.get(i) ?? -1)].sort(([a], [b]) => a - b);
  return groups.map(([r, alike]) => {
    const bar = el("span.bar"), body = el("div");
    bar.style.setProperty("--share", `${(100 * alike.length) / nodes.length}%`);
    const text = r < 0 ? `List ${count(alike.length, "node")}` : [letter(r), `${number(alike.length)} ${scene.refusals[r].reason}`];
    return el("details.rest", { toggle: () => fill(body, cards(alike, scene, workload, cardsPerPage)) },
      el("summary", el("span", text), r >= 0 && bar), body);
  });
}

function zoneBox(zone, nodes, scene, workload, drawAll) {
  const lost = scene.lostZones.has(zone);
  const urgency = (i) => 2 * scene.cordoned.has(i) + scene.touched.has(i);
  const drawn = drawAll ? nodes : nodes.filter((i) => scene.pods.has(i)).sort((a, b) => urgency(b) - urgency(a));
  const pods = nodes.flatMap((i) => scene.pods.get(i) ?? []).filter((p) => !p.other).length;
  return el(lost ? "div.zone.lost" : "div.zone",
    el("h4", zone ? (/^zone/.test(zone) ? zone : `zone ${zone}`) : "no zone", lost && tag("lost"), el("span.quiet", `${count(nodes.length, "node")} · ${count(pods, "replica")}`)),
    !drawAll && tally(nodes, scene, workload),
    cards(drawn, scene, workload, drawAll ? allNodesLimit : cardsPerPage / 3));
}

function pendingBox(scene, workload) {
  const size = (refusal) => report.nodeSets[refusal.nodeSet].reduce((sum, [first, last]) => sum + last - first + 1, 0);
  return scene.pending.length > 0 && el("div.pending",
    el("div.pods", el("strong", "Pending"), podChips(scene.pending, workload)),
    el("ul", scene.refusals.map((refusal, r) => el("li", letter(r), `${number(size(refusal))} ${refusal.reason}`))));
}

// picture returns an element, and a function that draws into it the cluster after the
// steps of some frames.
function picture(workload) {
  const pending = el("div"), zones = el("div.zones");
  const large = report.nodes.filter((n) => !n.added).length > allNodesLimit;
  const search = el("input", { type: "search", placeholder: "Find a node", "aria-label": "Find a node by name or label", input: draw });
  let scene;

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const has = (text) => text.toLowerCase().includes(wanted);
    const nodes = [...report.nodes.keys()].filter((i) => {
      const node = report.nodes[i];
      if (node.added && !scene.pods.has(i) && !scene.refusalOf.has(i)) return false;
      return has(node.name) || node.labels?.some((t) => has(report.traits[t]));
    });
    const byZone = [...groupBy(nodes, (i) => report.nodes[i].zone ?? "")].sort(([a], [b]) => a.localeCompare(b));
    fill(pending, pendingBox(scene, workload));
    fill(zones, byZone.map(([zone, inZone]) => zoneBox(zone, inZone, scene, workload, nodes.length <= allNodesLimit)),
      nodes.length === 0 && el("p.quiet", "No node matches."));
  }

  function show(frames) {
    scene = replay(frames.flatMap((frame) => frame.steps));
    for (const step of frames.at(-1).steps) if (step.action !== "runs") scene.touched.add(step.node);
    draw();
  }
  return [el(large ? "div.picture.large" : "div.picture", pending, large && search, zones), show];
}

