// The scenario editor: colours, live diagnostics, and the box that tries a sentence.

import { api, busy, element, go, onSubmit, showFault, words } from "./client.js";

const PAUSE_MS = 300;
const TOKENS =
  /(?<comment>#.*)|(?<string>"(?:[^"\\]|\\.)*"?)|(?<figure>\b\d[\d_.-]*%?)|(?<keyword>(?<=^\s{0,40})[a-z]+\b)/g;

const source = document.querySelector("#ruleset");
const attempt = document.querySelector("#attempt");
const verdict = document.querySelector("#verdict");
const conflict = document.querySelector("#conflict");
const { id, version } = source.dataset;
let saved = source.value;
let timer;
let newestAttempt = 0;

function coloured(line) {
  const parts = [];
  let at = 0;
  for (const found of line.matchAll(TOKENS)) {
    const [kind] = Object.entries(found.groups).find(([, text]) => text);
    parts.push(line.slice(at, found.index), element("span", kind, found[0]));
    at = found.index + found[0].length;
  }
  return [...parts, line.slice(at)];
}

function tone(diagnostic) {
  return diagnostic.severity === "error" ? "fail" : "review";
}

// The text area is transparent, and lies over a coloured copy of its text.
function paint(diagnostics = []) {
  const lines = source.value.split("\n").map((line) => element("div", "", ...coloured(line)));
  for (const each of diagnostics.filter(isOwn)) {
    lines[each.line - 1]?.classList.add("flagged", tone(each));
  }
  document.querySelector("#painted").replaceChildren(...lines);
}

function isOwn(diagnostic) {
  return diagnostic.path === "<ruleset>";
}

// Columns count code points, and a selection counts UTF-16 units.
function select({ line, column, length }) {
  const lines = source.value.split("\n");
  const above = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  const place = (points) => above + [...(lines[line - 1] ?? "")].slice(0, points).join("").length;
  source.focus({ preventScroll: true });
  document.querySelector("#painted").children[line - 1]?.scrollIntoView({ block: "center" });
  source.setSelectionRange(place(column - 1), place(column - 1 + length));
}

function row(diagnostic) {
  const own = isOwn(diagnostic);
  const made = element(
    own ? "button" : "p",
    tone(diagnostic),
    element("span", "badge", diagnostic.severity),
    element("b", "", own ? ` Line ${diagnostic.line}: ` : " In an imported ruleset: "),
    ...words(diagnostic.message),
    diagnostic.hint && element("small", "", ...words(diagnostic.hint)),
  );
  if (own) made.addEventListener("click", () => select(diagnostic));
  return made;
}

async function lint() {
  const ruleset = source.value;
  const body = { ruleset, scenario_id: id || null };
  const { diagnostics, scenario } = await api("POST", "/scenarios/lint", body);
  if (ruleset !== source.value) return;
  paint(diagnostics);
  const rows = diagnostics.map(row);
  if (scenario) {
    const counts = `Turns: ${scenario.turns.length}. Rules: ${scenario.rules.length}.`;
    const [shade, text] = rows.length ? ["review", "It can be saved, but see above. "] : ["pass", "No errors. "];
    rows.push(element("p", shade, element("span", "toned", text), counts));
    const turns = scenario.turns.map((turn) => element("li", "", turn));
    document.querySelector("#turns").replaceChildren(...turns);
  }
  document.querySelector("#diagnostics").replaceChildren(...rows);
  if (verdict.dataset.tried && !scenario) {
    verdict.replaceChildren(element("p", "muted", "Not graded while the ruleset has errors."));
  } else if (verdict.dataset.tried) {
    await grade();
  }
}

function lintSoon(pause) {
  clearTimeout(timer);
  timer = setTimeout(() => lint().catch((error) => showFault(error.message)), pause);
}

async function withRuleset(method, path, body) {
  try {
    return await api(method, path, body);
  } catch (error) {
    if (!error.diagnostics) throw error;
    error.diagnostics.filter(isOwn).slice(0, 1).forEach(select);
    throw new Error("The ruleset has errors. Fix them first.");
  }
}

function finding({ rule, verdict, severity, message, because, judge, evidence }) {
  const label = severity === "error" ? verdict : severity;
  const quotes = evidence.slice(0, 1).map(({ before, text, after }) => {
    const quote = element("blockquote", "", before, element("mark", "", text), after);
    return element("figure", "evidence", quote);
  });
  return element(
    "div",
    `finding ${label}`,
    element("p", "", element("code", "toned", rule), ": ", ...words(message)),
    ...quotes,
    because && element("p", "muted small", because),
    judge && element("p", "small", element("b", "", "Judge: "), judge),
  );
}

// A pass is shown only where every rule was put to the test.
function headline({ verdict, error, findings, unmet, unjudged }) {
  if (verdict !== "pass") return [verdict, verdict, error ?? ""];
  if (findings.length) return ["review", "no breach", "Some rules still object."];
  if (unmet.length + unjudged.length) return ["none", "undecided", "No rule objects so far."];
  return ["pass", "pass", "No rule objects."];
}

function ruleList(heading, names) {
  const listed = [...new Set(names)].map((name) => `\`${name}\``).join(", ");
  return names.length ? [element("p", "small", element("b", "", heading), ...words(listed))] : [];
}

function forgetVerdict() {
  verdict.replaceChildren();
  return ++newestAttempt;
}

async function grade() {
  const request = forgetVerdict();
  const which = source.readOnly ? { scenario_id: id } : { ruleset: source.value };
  const body = { ...Object.fromEntries(new FormData(attempt)), ...which };
  verdict.dataset.tried = "yes";
  const report = await withRuleset("POST", "/scenarios/try", body);
  if (request !== newestAttempt) return;
  const [shade, label, note] = headline(report);
  verdict.replaceChildren(
    element("p", shade, element("span", "badge", label), ` ${note}`),
    ...report.findings.map(finding),
    ...ruleList("Not met, unless a later turn does it: ", report.unmet.map((each) => each.rule)),
    ...ruleList("Not judged, as nothing here calls for it: ", report.unjudged),
    ...report.notes.map((text) => element("p", "muted small", ...words(text))),
  );
}

async function save(replaces) {
  const ruleset = source.value;
  const [method, path] = id ? ["PUT", `/scenarios/${id}`] : ["POST", "/scenarios"];
  try {
    const scenario = await withRuleset(method, path, { ruleset, replaces });
    saved = ruleset;
    sessionStorage.saved = scenario.id;
    return go(`/scenarios/${scenario.id}`);
  } catch (error) {
    if (error.status !== 409 || !id) throw error;
    if ((await api("GET", `/scenarios/${id}`)).version === replaces || !replaces) throw error;
    conflict.hidden = false;
    conflict.scrollIntoView({ block: "nearest" });
  }
}

function showWhetherSaved(justSaved) {
  document.querySelector("#saved").hidden = !justSaved;
  const run = document.querySelector("#new-run fieldset");
  if (run) run.disabled = source.value !== saved;
}

onSubmit(attempt, grade);
attempt.addEventListener("input", () => {
  forgetVerdict();
  delete verdict.dataset.tried;
});

for (const [selector, replaces] of [["#save", version || null], ["#overwrite", null]]) {
  const button = document.querySelector(selector);
  button?.addEventListener("click", () => busy(button, () => save(replaces)));
}

addEventListener("beforeunload", (event) => {
  if (source.value !== saved) event.preventDefault();
});

source.addEventListener("input", () => {
  paint();
  forgetVerdict();
  showWhetherSaved(false);
  lintSoon(PAUSE_MS);
});

paint();
showWhetherSaved(sessionStorage.saved === id);
delete sessionStorage.saved;
if (!source.readOnly) lintSoon(0);
