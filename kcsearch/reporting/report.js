const { exhibits, whole, leading, inEveryCell, top: topCount } = JSON.parse(document.getElementById("data").textContent);
const table = document.getElementById("leaders");
const filters = document.getElementById("filters");
const dialog = document.querySelector("dialog");

// The table

const headings = [...(table?.tHead.rows[0].cells ?? [])];
const column = Object.fromEntries(headings.map((heading, index) => [heading.dataset.name, index]));
const valueOf = (row, name) => {
  const cell = row.cells[column[name]];
  return "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent;
};
const chosenFilters = () => [...filters.elements].filter((field) => field.value !== "");

function passes(row, field) {
  const value = valueOf(row, field.dataset.column);
  return field.type === "number" ? value !== "" && value >= Number(field.value) : String(value) === field.value;
}

// Says whether the first row shown is really the first in the database, which the page holds only a part of.
function scope(chosen) {
  if (whole) return "This page holds every case of the database.";
  const sorted = headings.find((heading) => heading.ariaSort);
  const measure = sorted.dataset.name;
  const leadersFirst = leading[measure] === (sorted.ariaSort === "descending" ? "highest" : "lowest");
  const others = chosen.map((field) => field.dataset.column).filter((name) => name !== "verdict");
  if (leadersFirst && filters.elements.verdict.value === "violation") {
    const name = sorted.textContent;
    if (!others.length) return `The first ${topCount} lead all stored violations in ${name}. Later rows are a selection.`;
    const byCell = others.every((other) => ["n", "d", "k"].includes(other));
    if (byCell && inEveryCell.includes(measure)) return `The first leads all such violations in ${name}. Later rows are a selection.`;
  }
  return "These are a selection: the database may hold cases that would come first. kcsearch list searches them all.";
}

function refresh() {
  const chosen = chosenFilters();
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) row.hidden = !chosen.every((field) => passes(row, field));
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("scope").textContent = `${shown} of ${rows.length} rows shown. ${scope(chosen)}`;
  table.parentNode.scrollTop = 0;
}

function sortBy(heading) {
  const name = heading.dataset.name;
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : leading[name] === "highest";
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const order = (a, b) => (typeof a === "number" ? a - b : a.localeCompare(b));
  const entries = [...table.tBodies[0].rows].map((row) => ({ row, value: valueOf(row, name) }));
  const empty = entries.filter((entry) => entry.value === "");
  const filled = entries.filter((entry) => entry.value !== "");
  filled.sort((a, b) => (descending ? order(b.value, a.value) : order(a.value, b.value)));
  table.tBodies[0].replaceChildren(...[...filled, ...empty].map((entry) => entry.row));
  refresh();
}

if (table) {
  for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
  filters.addEventListener("input", refresh);
  filters.addEventListener("submit", (event) => event.preventDefault());
  sortBy(headings[column.moved]);
}

// One case, enlarged

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

function offer(link, name, type, text) {
  URL.revokeObjectURL(link.href);
  link.hidden = !text;
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
}

function sideBySide([before, after]) {
  const [, width, height] = before.svg.match(/width="(\d+)" height="(\d+)"/).map(Number);
  const right = after.svg.replaceAll(/(id="|href="#)m/g, "$1after").replace("<svg", `<svg x="${width + 10}"`);
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${2 * width + 10} ${height}">${before.svg}${right}</svg>`;
}

async function openCase(id) {
  const { summary, panels } = JSON.parse(await unpack(exhibits[id].picture));
  const points = exhibits[id].points ? await unpack(exhibits[id].points) : "";
  dialog.querySelector("h3").textContent = `Case ${id}`;
  dialog.querySelector("p").textContent = summary;
  dialog.querySelectorAll("img").forEach((image, side) => {
    image.src = `data:image/svg+xml,${encodeURIComponent(panels[side].svg)}`;
    image.alt = panels[side].alt;
  });
  dialog.querySelector("pre").textContent = points || `The coordinates would not fit in this page. Run: kcsearch show ${id} --all`;
  offer(document.getElementById("save-picture"), `${id}.svg`, "image/svg+xml", sideBySide(panels));
  offer(document.getElementById("save-points"), `${id}.csv`, "text/csv", points);
  dialog.showModal();
}

for (const button of document.querySelectorAll("[data-case]")) {
  button.addEventListener("click", () => openCase(button.dataset.case));
}
dialog.querySelector("button").addEventListener("click", () => dialog.close());
