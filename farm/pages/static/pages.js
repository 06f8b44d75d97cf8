// Brings a page to life: its tables, forms and replays, and the report's navigation.
"use strict";

const main = document.querySelector("main");
let leaving = new AbortController();
let shownPage;

function mount() {
  for (const place of main.querySelectorAll("[data-shared]")) {
    place.replaceWith(document.getElementById(place.dataset.shared).content.cloneNode(true));
  }
  fitTables(main);
  main.querySelectorAll("[data-film]").forEach((root) => mountViewer(root, leaving.signal));
}

// A report keeps each page in a template, and shows the one that the address names.
function navigate() {
  const pages = [...document.querySelectorAll("template[data-path]")];
  const page = pages.find(({ dataset }) => `#${dataset.path}` === location.hash.split("?")[0]) ?? pages[0];
  if (page === shownPage) return;
  shownPage = page;
  leaving.abort();
  leaving = new AbortController();
  main.replaceChildren(page.content.cloneNode(true));
  document.title = page.dataset.title;
  document.querySelectorAll("nav a").forEach((link) => (link.ariaCurrent = link.hash === `#${page.dataset.path}`));
  scrollTo(0, 0);
  mount();
}

// A file is saved from the lines that are shown, so that a report need not hold it twice.
function saveFile(button) {
  const lines = [...button.closest(".card").querySelectorAll(".source > span")].map((line) => line.textContent);
  const href = URL.createObjectURL(new Blob([lines.join("\n")]));
  Object.assign(document.createElement("a"), { href, download: button.dataset.save }).click();
}

function suggestFor(game) {
  for (const field of game.form.querySelectorAll("input")) {
    field.value = "";
    if (field.hasAttribute("list")) field.setAttribute("list", `names-${game.value}`);
  }
}

document.querySelector("#theme").addEventListener("click", () => theme.toggle());
document.addEventListener("click", ({ target }) => target.dataset.save && saveFile(target));
document.addEventListener("change", ({ target }) => target.name === "game" && suggestFor(target));
document.addEventListener("submit", ({ target, submitter }) => {
  if (target.method !== "post") return;
  submitter.classList.add("busy");
  target.action = target.action.split("#")[0] + location.hash; // the replay opens at the turn that the address holds
});
addEventListener("pageshow", () => {
  document.querySelectorAll(".busy").forEach((button) => button.classList.remove("busy"));
});
addEventListener("resize", () => fitTables(main));

if (document.querySelector("template[data-path]")) {
  addEventListener("hashchange", navigate);
  navigate();
} else {
  if ("updates" in main.dataset) keepUpdating(main);
  mount();
}
