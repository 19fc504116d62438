// The findings are all in the page already. This filters them, and follows links to them.

document.documentElement.classList.add("live");

const byId = id => document.getElementById(id);
const allRows = () => [...document.querySelectorAll(".finding")];
const controls = () => [...document.querySelectorAll("#filters [name]")];

// currentFilter returns what the controls say, by their names.
const currentFilter = () => Object.fromEntries(controls().map(control => [control.name, control.value]));

function passes(row, { text, severity, status, file }) {
  if (severity && row.dataset.rank !== severity) return false;
  if (status && !row.dataset.status.split(" ").includes(status)) return false;
  if (file && row.dataset.file !== file) return false;
  const parts = [...row.querySelectorAll("summary, .line, .plain, .prose")];
  const searched = parts.map(part => part.textContent).join("\n").toLowerCase();
  return text.toLowerCase().split(/\s+/).every(word => searched.includes(word));
}

// applyFilter hides the findings that do not pass, other than the one with the id kept.
function applyFilter(kept) {
  const rows = allRows();
  if (!rows.length) return;
  const filter = currentFilter();
  for (const row of rows) row.hidden = row.id !== kept && !passes(row, filter);
  const matches = rows.filter(row => !row.hidden).length;
  byId("shown").textContent = `${matches} of ${rows.length}`;
  byId("unmatched").hidden = matches > 0;
  byId("clear").hidden = !Object.values(filter).some(Boolean);
}

function setFilter(filter, kept) {
  for (const control of controls()) control.value = filter[control.name] ?? "";
  applyFilter(kept);
}

// follow goes to a section, to a finding, or to the findings that pass a filter.
function follow(fragment) {
  const [id, query] = fragment.slice(1).split("?");
  const target = byId(id);
  if (!target) return;
  if (id === "findings") setFilter(Object.fromEntries(new URLSearchParams(query)));
  if (target.matches(".finding")) {
    if (target.hidden) setFilter({});
    target.open = true;
  }
  target.scrollIntoView();
}

addEventListener("input", event => {
  if (event.target.closest("#filters")) applyFilter();
});
addEventListener("click", event => {
  if (event.target.id !== "clear") return;
  setFilter({});
  byId("findings").focus({ preventScroll: true });
});
