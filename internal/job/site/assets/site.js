// What every page shares. Text only ever enters a page through element(), as text.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function fetchJSON(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.json();
}

// So that "cote" finds Côte d'Ivoire.
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const overdue = (day) => Boolean(day) && day < new Date().toISOString().slice(0, 10);

// A page can be read long after it was written.
for (const badge of document.querySelectorAll("[data-due]")) {
  if (overdue(badge.dataset.due)) Object.assign(badge, { className: "badge stale", textContent: "Stale: update overdue" });
}

// On a narrow screen the DAG starts at the dataset itself.
const current = document.querySelector(".box.current");
if (current) {
  const frame = current.closest(".scroll");
  frame.scrollLeft = current.getBoundingClientRect().right - frame.getBoundingClientRect().right + 60;
}
