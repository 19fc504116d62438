const rowsAtOnce = 25;

// filter holds what the controls say, and the path or id that a link asked for.
let filter = {}, matches = [];
const controls = [...document.querySelectorAll("#filters [name]")];
const stateOf = f => f.unreviewed ? "unreviewed" : f.status;
const placeOf = f => f.line ? `${f.file}:${f.line}` : f.file;

function passes(f, words) {
  const { id, path, severity, status, block } = filter;
  if (id && f.id !== id || severity && f.severity !== severity || block && f.block !== block) return false;
  if (status && f.status !== status && stateOf(f) !== status) return false;
  if (path && !(path.endsWith("/") ? f.file.startsWith(path) : f.file === path)) return false;
  if (!words.length) return true;
  f.text ??= [f.id, placeOf(f), f.claim, f.scenario, f.root, f.rule].join("\n").toLowerCase();
  return words.every(word => f.text.includes(word));
}

function drawFindings() {
  const words = filter.text?.toLowerCase().match(/\S+/g) ?? [];
  matches = data.findings.filter(f => passes(f, words));
  const narrowed = filter.id || filter.path;
  byId("shown").replaceChildren(say("findings.shown", matches.length, data.findings.length), " ", narrowed ? el("code", {}, narrowed) : "");
  byId("clear").hidden = !Object.values(filter).some(Boolean);
  byId("rows").replaceChildren(matches.length ? "" : el("p", { class: "empty" }, say("findings.unmatched")));
  drawMore();
  if (filter.id && matches.length) byId("rows").querySelector("details").open = true;
}

// drawMore adds the next rows, and returns them.
function drawMore() {
  const from = byId("rows").querySelectorAll("details").length;
  const batch = from ? 4 * rowsAtOnce : rowsAtOnce;
  const rows = matches.slice(from, from + batch).map(row);
  const left = matches.length - from - rows.length;
  byId("rows").append(...rows);
  byId("more").hidden = !left;
  byId("more").textContent = say("more", Math.min(left, 4 * rowsAtOnce));
  return rows;
}

const tag = (kind, value) => el("span", { class: "tag", "data-value": value }, term(kind, value));

function row(f) {
  const details = el("details", { class: "row finding" }, el("summary", {},
    el("span", { class: "severity", "data-severity": f.severity }, term("severity", f.severity)),
    el("span", { class: "what" },
      el("span", { class: "title" }, f.claim),
      el("span", { class: "facts" }, el("span", { class: "id" }, f.id), el("code", {}, placeOf(f)),
        f.status === "open" && f.confidence === "plausible" && el("span", {}, say("finding.unconfirmed")))),
    tag("status", stateOf(f))));
  details.addEventListener("toggle", () => details.append(body(f)), { once: true });
  return details;
}

function body(f) {
  const link = (filter, text) => el("a", { href: findingsAt(filter) }, text);
  const part = key => f[key] && [el("h3", {}, term("finding", key)), el("p", { class: "plain" }, f[key])];
  const fact = (key, show) => f[key] && el("span", {}, term("finding", key), ": ", show(f[key]));
  const code = text => el("code", {}, text);
  return el("div", { class: "body" },
    f.unreviewed && el("p", { class: "warning" }, say("finding.unreviewed")),
    f.status === "fixed" && el("p", { class: "plain" }, f.proof ? [say("finding.proven"), " ", code(f.proof)] : say("finding.asserted")),
    f.tests && el("p", { class: "plain" }, say("finding.reproduced"), " ", code(f.tests.join(", "))),
    f.code && listing(f),
    ["scenario", "invariant", "fix", "rejected", "deferred"].map(part),
    f.verdicts && [el("h3", {}, say("finding.verdicts")), f.verdicts.map(verdict)],
    el("p", { class: "facts" },
      fact("block", block => link({ block }, block)),
      fact("confidence", value => term("ruling", value)),
      fact("root", String), fact("rule", code), fact("commit", id => code(id.replace(/^([0-9a-f]{12})[0-9a-f]+$/, "$1"))),
      fact("original", id => link({ id }, id)), fact("precedent", id => link({ id }, id)),
      fact("report", code), link({ id: f.id }, say("finding.link"))));
}

function verdict({ ruling, evidence }) {
  const prose = el("div", { class: "prose" });
  prose.innerHTML = evidence; // the only markup in the data: Markdown that the generator rendered
  return el("div", { class: "verdict" }, tag("ruling", ruling), prose);
}

// visible spells out the controls that could make code read in another order than it runs.
const visible = text => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, c => `‹U+${c.charCodeAt(0).toString(16).toUpperCase()}›`);

function listing(f) {
  const lines = f.code.map((text, i) => {
    const number = f.from ? f.from + i : "";
    return el(number === f.line ? "mark" : "span", { "data-line": number }, visible(text), "\n");
  });
  return el("figure", {},
    el("figcaption", {}, el("code", {}, f.file), !f.from && el("span", {}, say("finding.quoted"))),
    el("pre", { tabindex: 0 }, el("code", {}, lines)));
}

function setFilter(to) {
  filter = to;
  for (const control of controls) control.value = filter[control.name] ?? "";
  drawFindings();
}

// follow applies the filter in the page's address. Going back to no filter lifts it.
function follow() {
  const [section, query] = location.hash.split("?");
  if (!section) setFilter({});
  if (section !== "#findings") return;
  setFilter(Object.fromEntries(new URLSearchParams(query)));
  byId("findings").focus({ preventScroll: true });
  byId("findings").scrollIntoView();
}

function offer(name, values) {
  const select = controls.find(control => control.name === name);
  select.append(...values.map(value => el("option", { value }, name === "block" ? value : term(name, value))));
}

if (data.findings.length) {
  offer("severity", severities);
  offer("status", ["open", "deferred", "fixed", "unreviewed", "rejected", "duplicate"]);
  offer("block", [...new Set(data.findings.map(f => f.block))].filter(Boolean).sort(new Intl.Collator(lang, { numeric: true }).compare));
  byId("filters").oninput = ({ target }) => {
    filter = { ...filter, id: "", [target.name]: target.value };
    drawFindings();
  };
  byId("clear").onclick = () => {
    setFilter({});
    byId("findings").focus({ preventScroll: true });
  };
  byId("more").onclick = () => drawMore()[0].firstChild.focus({ preventScroll: true });
  addEventListener("hashchange", follow);
  // A link to the address that is already current raises no hashchange.
  addEventListener("click", event => {
    if (event.target.closest("a")?.href === location.href) follow();
  });
  setFilter({});
  if (location.hash) follow();
}
