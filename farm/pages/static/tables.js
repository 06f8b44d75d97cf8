// A table that is too wide for the window has its rows stacked, so that no edge ever cuts a figure.
"use strict";

function fitTables(part) {
  const tables = [...part.querySelectorAll(".scroll > table")];
  const overflows = (table) => table.offsetWidth > table.parentElement.clientWidth + 1;
  for (const table of tables) {
    if (table.fittedTo === table.parentElement.clientWidth) continue;
    table.fittedTo = table.parentElement.clientWidth;
    table.removeAttribute("data-stacked");
  }
  for (const table of tables.filter(overflows)) table.toggleAttribute("data-stacked", true);
  for (const table of tables.filter((table) => table.hasAttribute("data-stacked"))) {
    const labels = [...table.tHead.rows[0].cells].map((cell) => (cell.matches(".plain") ? "" : cell.textContent));
    for (const row of table.tBodies[0].rows) {
      [...row.cells].forEach((cell, at) => (cell.dataset.label = cell.textContent.trim() ? labels[at] : ""));
    }
  }
}
