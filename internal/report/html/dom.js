"use strict";
// Shared by the other two scripts, which follow this one in the page.

const report = {
  notices: [], traits: [], nodes: [], workloads: [], findings: [],
  ...JSON.parse(document.getElementById("data").textContent),
};

const byId = (id) => document.getElementById(id);

// el("p.quiet", {title: "…"}, "text", child) makes an element. Strings only ever
// become text nodes, which is what keeps names and labels from being markup.
function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (content[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(content.shift())) {
      if (typeof value === "function") element.addEventListener(name, value);
      else element.setAttribute(name, value);
    }
  }
  return fill(element, content);
}

// fill replaces an element's children, leaving out those that are false or missing.
function fill(element, ...content) {
  element.replaceChildren();
  for (const child of content.flat(Infinity)) if (child) element.append(child);
  return element;
}

const number = (n) => n.toLocaleString("en");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// paged draws items into list a page at a time, with a button in footer that doubles it.
function paged(list, footer, items, size, draw) {
  let shown = 0;
  const more = el("button.more", { type: "button", click: () => showPage().querySelector("button, summary")?.focus() });
  function showPage() {
    const page = items.slice(shown, shown += Math.max(size, shown)).map(draw);
    list.append(...page);
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
    return page[0];
  }
  fill(list);
  fill(footer, more);
  showPage();
}

// Every state has a sign and a word, so that none depends on colour.
const signs = { completes: "✓", "may-stick": "!", stuck: "✕", unknown: "?", error: "✕", warning: "!", note: "i" };

function badge(state) {
  return el(`span.badge.${state}`, el("span.sign", { "aria-hidden": true }, signs[state]), state.replace("-", " "));
}

