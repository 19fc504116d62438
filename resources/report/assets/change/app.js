// In a host's panel: fetches the review that finish_change names, and works its buttons.
// What goes to the model names findings by id alone. Their text is untrusted, and must not pass for the user's.

// run and repo are those of the call that this view belongs to.
let run;
let repo;

function tell(place, text, failed = false) {
  place.textContent = text;
  place.classList.toggle("failed", failed);
}

// resultOf returns what a tool answered, and throws its refusals, or the host's.
function resultOf({ isError, structuredContent, content }) {
  const text = content[0]?.text ?? "";
  if (!isError) return structuredContent ?? JSON.parse(text);
  const isOurs = text.startsWith('{"refusals"');
  throw new Error(isOurs ? JSON.parse(text).refusals.map(refusal => refusal.message).join("\n") : text);
}

// load shows the review as it stands now, and keeps the filter, the order, and what was unfolded or typed.
// The finding with the id kept stays in sight, even if it no longer passes the filter.
async function load(kept) {
  const query = repo ? `?repo=${encodeURIComponent(repo)}` : "";
  const { contents } = await request("resources/read", { uri: `ui://finecomb/change/${run}${query}` });
  const filter = currentFilter();
  const oldRows = allRows();
  byId("review").innerHTML = contents[0].text; // the server has escaped all text in it
  repo = document.querySelector("main").dataset.repo; // unlike a run, a finding does not tell its repository
  for (const old of oldRows.reverse()) {
    const row = byId(old.id);
    if (!row) continue;
    row.parentNode.prepend(row);
    row.open = old.open;
    const asking = old.querySelector(".asking:not([hidden])");
    if (asking && row.querySelector(".asking")) {
      row.querySelector(".asking").replaceWith(asking);
      setAsking(row, true);
    }
  }
  setFilter(filter, kept);
}

async function showResult(result) {
  try {
    run = resultOf(result).run;
    await load();
    tell(byId("notice"), "");
  } catch (error) {
    const advice = run ? `\nIn a terminal, finecomb show ${run} prints it.` : "";
    tell(byId("notice"), `The review cannot be shown: ${error.message}${advice}`, true);
  }
}

function setAsking(row, asking) {
  row.querySelector(".asking").hidden = !asking;
  row.querySelector(".actions").hidden = asking;
}

async function setStatus(row, status, reason) {
  const answer = await request("tools/call", { name: "set_finding", arguments: { ids: [row.id], status, reason, repo } });
  const { notes = [] } = resultOf(answer);
  await load(row.id);
  const renewed = byId(row.id);
  renewed?.querySelector("summary").focus({ preventScroll: true });
  tell(outcomeOf(renewed), [status === "open" ? "It is open again." : "Dismissed.", ...notes].join(" "));
  const dismissed = allRows().filter(other => other.dataset.status === "dismissed").map(other => other.id);
  const text = `In the finecomb review ${run}, these findings are now dismissed, and not to be fixed: ${dismissed.join(", ") || "none"}.`;
  // A host need not offer this, and the dismissal stands without it.
  request("ui/update-model-context", { content: [{ type: "text", text }] }).catch(() => {});
}

async function dismiss(row, status) {
  const field = row.querySelector("textarea");
  if (!field.value.trim()) {
    field.focus();
    throw new Error("Give a reason first.");
  }
  await setStatus(row, status, field.value);
}

async function askAgent(row, text) {
  const { isError } = await request("ui/message", { role: "user", content: [{ type: "text", text }] });
  if (isError) throw new Error("The host did not pass the request to the agent.");
  tell(outcomeOf(row), "The fix is requested, in the conversation.");
}

const outcomeOf = row => row?.querySelector(".outcome") ?? byId("outcome");

// actions hold what each button does, by its value.
const actions = {
  "fix": row => askAgent(row, `Fix finding ${row.id} of the finecomb review ${run}. Read it first: list_findings with run, ids and full.`),
  "fix-all": row => askAgent(row, `Fix the open findings of the finecomb review ${run}, with start_loop and that run.`),
  "ask": row => {
    setAsking(row, true);
    row.querySelector("textarea").focus();
  },
  "cancel": row => {
    setAsking(row, false);
    row.querySelector("[value=ask]").focus();
  },
  "reject": row => dismiss(row, "rejected"),
  "defer": row => dismiss(row, "deferred"),
  "reopen": row => setStatus(row, "open"),
};

async function press(button) {
  const row = button.closest(".finding");
  tell(outcomeOf(row), "");
  button.disabled = true;
  try {
    await actions[button.value](row);
  } catch (error) {
    tell(outcomeOf(row), error.message, true);
  }
  button.disabled = false;
}

addEventListener("click", event => {
  const button = event.target.closest(".actions button");
  if (button) press(button);
  // A link would take the host's frame away, even one to a fragment.
  const address = event.target.closest("a")?.getAttribute("href");
  if (!address) return;
  event.preventDefault();
  if (address.startsWith("#")) follow(address);
  else request("ui/open-link", { url: address }).catch(error => tell(byId("notice"), error.message, true));
});

connect(new Map([
  ["ui/notifications/tool-input", input => { repo = input.arguments?.repo; }],
  ["ui/notifications/tool-result", showResult],
  ["ui/notifications/tool-cancelled", () => tell(byId("notice"), "The call was cancelled, so there is no review to show.")],
  ["ui/notifications/host-context-changed", context => {
    if (context?.theme) document.documentElement.style.colorScheme = context.theme;
  }],
]));
