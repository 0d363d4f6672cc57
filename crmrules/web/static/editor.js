// The scenario editor: colours, live diagnostics, and the box that tries a sentence.

import { api, busy, element, go, onSubmit, showFault, words } from "./client.js";

const PAUSE_MS = 300;
const TOKENS =
  /(?<comment>#.*)|(?<string>"(?:[^"\\]|\\.)*"?)|(?<figure>\b\d[\d_.-]*%?)|(?<keyword>(?<=^\s{0,40})[a-z]+\b)/g;

const source = document.querySelector("#ruleset");
const { id } = source.dataset;
let saved = source.value;
let timer;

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
  source.focus();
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
  const { diagnostics, scenario } = await api("POST", "/scenarios/lint", { ruleset });
  if (ruleset !== source.value) return;
  paint(diagnostics);
  const rows = diagnostics.map(row);
  if (scenario) {
    const counts = `Turns: ${scenario.turns.length}. Rules: ${scenario.rules.length}.`;
    rows.push(element("p", "pass", element("span", "toned", "No errors. "), counts));
    const turns = scenario.turns.map((turn) => element("li", "", turn));
    document.querySelector("#turns").replaceChildren(...turns);
  }
  document.querySelector("#diagnostics").replaceChildren(...rows);
}

function lintSoon(pause) {
  clearTimeout(timer);
  timer = setTimeout(() => lint().catch((error) => showFault(error.message)), pause);
}

async function withRuleset(method, path, body) {
  try {
    return await api(method, path, body);
  } catch (error) {
    throw error.diagnostics ? new Error("The ruleset has errors. Fix them first.") : error;
  }
}

function finding({ rule, verdict, severity, message, because, evidence }) {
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
  );
}

onSubmit(document.querySelector("#attempt"), async (data) => {
  const verdict = document.querySelector("#verdict");
  verdict.replaceChildren();
  const which = source.readOnly ? { scenario_id: id } : { ruleset: source.value };
  const body = { ...Object.fromEntries(data), ...which };
  const report = await withRuleset("POST", "/scenarios/try", body);
  const note = report.error ?? (report.findings.length ? "" : "No rule objects.");
  verdict.append(
    element("p", report.verdict, element("span", "badge", report.verdict), ` ${note}`),
    ...report.findings.map(finding),
  );
});

document.querySelector("#save")?.addEventListener("click", ({ target }) =>
  busy(target, async () => {
    const ruleset = source.value;
    const [method, path] = id ? ["PUT", `/scenarios/${id}`] : ["POST", "/scenarios"];
    const scenario = await withRuleset(method, path, { ruleset });
    saved = ruleset;
    go(`/scenarios/${scenario.id}`);
  }),
);

addEventListener("beforeunload", (event) => {
  if (source.value !== saved) event.preventDefault();
});

source.addEventListener("input", () => {
  paint();
  lintSoon(PAUSE_MS);
});

paint();
if (!source.readOnly) lintSoon(0);
