// Brings a page to life: its charts and replays, the live pages' updates, and the report's navigation.
"use strict";

const UPDATE_MILLISECONDS = 2000;
const main = document.querySelector("main");
let leaving = new AbortController();

// Plotly takes longer to start than any page takes to show, so it is started when a chart first needs it.
let plotlyStarted;
function startPlotly() {
  const { dataset, textContent } = document.querySelector("#plotly");
  return new Promise((onload) => {
    const source = dataset.path ? { src: dataset.path, onload } : { textContent };
    document.head.append(Object.assign(document.createElement("script"), source));
    if (!dataset.path) onload();
  });
}

async function drawChart(holder) {
  await (plotlyStarted ??= startPlotly());
  const { data, layout } = JSON.parse(holder.dataset.figure);
  const [ink, muted, line] = ["ink", "muted", "line"].map((name) => theme.colour(name));
  const axis = { gridcolor: line, linecolor: line, zerolinecolor: muted };
  const font = { family: getComputedStyle(document.body).fontFamily, color: muted, size: 12 };
  const hoverlabel = { bgcolor: theme.colour("card"), bordercolor: line, font: { color: ink } };
  const heatmap = [{ textfont: { color: ink } }];
  const template = { data: { heatmap }, layout: { font, hoverlabel, xaxis: axis, yaxis: axis } };
  const clear = { paper_bgcolor: "transparent", plot_bgcolor: "transparent", uirevision: "kept" };
  const config = { responsive: true, displayModeBar: false, showTips: false };
  return Plotly.react(holder, data, { ...layout, ...clear, template, title: null }, config);
}

// Charts are drawn as they come into view, so that a page is quick however many it has.
const inView = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => {
    inView.unobserve(target);
    drawChart(target);
  }),
);

function showCharts(part) {
  part.querySelectorAll("[data-figure]").forEach((holder) => inView.observe(holder));
}

function mount(part) {
  showCharts(part);
  part.querySelectorAll("[data-film]").forEach((root) => mountViewer(root, leaving.signal));
}

// Replaces the sections that have changed. A chart keeps its element, and so its zoom.
function update(fresh) {
  const sections = [...fresh.children];
  const keptOpen = [...main.querySelectorAll("details[open][id]")].map((details) => details.id);
  while (main.children.length > sections.length) main.lastElementChild.remove();
  sections.forEach((section, at) => {
    const old = main.children[at];
    section.sent = section.outerHTML;
    // A button that is about to be clicked must not become another match's.
    if (old?.sent === section.sent || old?.querySelector("tr:has(form):hover, .busy")) return;
    const charts = [...(old?.querySelectorAll("[data-figure]") ?? [])];
    const scrolled = [...(old?.querySelectorAll(".scroll") ?? [])].map((box) => [box.scrollLeft, box.scrollTop]);
    section.querySelectorAll("[data-figure]").forEach((holder, nth) => {
      if (!charts[nth]) return;
      charts[nth].dataset.figure = holder.dataset.figure;
      charts[nth].style.height = holder.style.height;
      holder.replaceWith(charts[nth]);
    });
    old ? old.replaceWith(section) : main.append(section);
    section.querySelectorAll(".scroll").forEach((box, nth) => box.scrollTo(...(scrolled[nth] ?? [0, 0])));
    showCharts(section);
  });
  keptOpen.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
}

async function keepUpdating() {
  if (!document.hidden && getSelection().isCollapsed) {
    const response = await fetch(location.href).catch(() => null);
    document.body.classList.toggle("offline", !response?.ok);
    const text = response?.ok && (await response.text().catch(() => null));
    if (text) update(new DOMParser().parseFromString(text, "text/html").querySelector("main"));
  }
  setTimeout(keepUpdating, UPDATE_MILLISECONDS);
}

// A report keeps each page in a template, and shows the one that the address names.
function navigate() {
  const pages = [...document.querySelectorAll("template[data-path]")];
  const page = pages.find(({ dataset }) => `#${dataset.path}` === location.hash) ?? pages[0];
  leaving.abort();
  leaving = new AbortController();
  inView.disconnect();
  main.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  main.replaceChildren(page.content.cloneNode(true));
  document.title = page.dataset.title;
  document.querySelectorAll("nav a").forEach((link) => (link.ariaCurrent = link.hash === `#${page.dataset.path}`));
  scrollTo(0, 0);
  mount(main);
}

document.querySelector("#theme").addEventListener("click", () => theme.toggle());
document.addEventListener("themechange", () => showCharts(main));
document.addEventListener("submit", ({ target, submitter }) => {
  if (target.method === "post") submitter.classList.add("busy");
});
addEventListener("pageshow", () => {
  document.querySelectorAll(".busy").forEach((button) => button.classList.remove("busy"));
});

if (document.querySelector("template[data-path]")) {
  addEventListener("hashchange", navigate);
  navigate();
} else {
  for (const section of main.children) section.sent = section.outerHTML;
  mount(main);
  if ("updates" in main.dataset) setTimeout(keepUpdating, UPDATE_MILLISECONDS);
}
