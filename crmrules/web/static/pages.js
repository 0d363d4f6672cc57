// Buttons, forms and live updates of every page.

import { api, busy, element, go, onSubmit, showFault } from "./client.js";

const REFRESH_MS = 1000;

async function startRun(body) {
  go(`/runs/${(await api("POST", "/runs", body)).id}`);
}

// Each is the work of a button that has this `data-` attribute.
const buttons = {
  run: ({ dataset }) => startRun(JSON.parse(dataset.run)),

  async cancel({ dataset }) {
    await api("POST", `/runs/${dataset.cancel}/cancel`);
    location.reload();
  },

  async delete({ dataset }) {
    if (!confirm(dataset.confirm)) return;
    await api("DELETE", dataset.delete);
    go(dataset.then);
  },

  async samples() {
    for (const [name, sample] of [["Careful agent", "careful"], ["Reckless agent", "reckless"]]) {
      const agent = await api("POST", "/agents", { name, protocol: "sample", sample });
      await api("POST", "/runs", { agent_id: agent.id });
    }
    location.reload();
  },

  toggle({ form }) {
    const boxes = [...form.querySelectorAll("[type=checkbox]")];
    const checked = !boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = checked;
  },

  async copy(button) {
    const snippet = button.previousElementSibling;
    getSelection().selectAllChildren(snippet);
    if (!navigator.clipboard) return; // Plain HTTP has none, so the text is left selected.
    await navigator.clipboard.writeText(snippet.textContent);
    button.textContent = "Copied";
  },

  async download({ dataset }) {
    const results = await api("GET", `/runs/${dataset.download}/results`);
    const traces = results.flatMap((result) => result.trials.map((trial) => trial.trace));
    const trace = traces.find((each) => each.id === dataset.trace);
    const file = new Blob([JSON.stringify(trace, null, 2)], { type: "application/json" });
    const link = element("a", "");
    Object.assign(link, { href: URL.createObjectURL(file), download: `${trace.id}.json` }).click();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const name = Object.keys(buttons).find((key) => key in (button?.dataset ?? {}));
  if (name) busy(button, () => buttons[name](button));
});

for (const form of document.querySelectorAll("[data-submits]")) {
  form.addEventListener("change", () => form.requestSubmit());
}

onSubmit(document.querySelector("#new-run"), (data) => {
  const chosen = data.getAll("scenario_ids");
  if (!chosen.length) throw new Error("Choose at least one scenario.");
  const [agent_id, trials] = ["agent_id", "trials"].map((key) => Number(data.get(key)));
  return startRun({ agent_id, trials, scenario_ids: chosen });
});

const agentForm = document.querySelector("#agent");

function showProtocol() {
  for (const part of agentForm.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(agentForm.elements.protocol.value);
  }
}

function parsed(text) {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    throw new Error("The tool results are not JSON.");
  }
}

if (agentForm) {
  showProtocol();
  agentForm.addEventListener("change", showProtocol);
  onSubmit(agentForm, async (data) => {
    const { remove_key, api_key, tool_results, ...body } = Object.fromEntries(data);
    if (api_key || remove_key) body.api_key = api_key || null;
    body.draft_email = data.has("draft_email");
    body.tool_results = parsed(tool_results);
    for (const key of ["timeout", "retries"]) body[key] = body[key] ? Number(body[key]) : null;
    const { id } = agentForm.dataset;
    const saved = await (id ? api("PUT", `/agents/${id}`, body) : api("POST", "/agents", body));
    go(`/agents/${saved.id}`);
  });
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

// While a run plays, the live part of the page is fetched again.
async function follow() {
  let shown = null;
  let lost = false;
  while (document.querySelector("#live [data-playing]")) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
    if (document.hidden) continue;
    try {
      const response = await fetch(location.origin + location.pathname + location.search);
      if (response.status === 404) return location.reload();
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const live = page.querySelector("#live");
      if (live.innerHTML !== shown) {
        shown = live.innerHTML;
        document.querySelector("#live").replaceWith(live);
        showLocalTimes();
      }
      if (lost) showFault(null);
      lost = false;
    } catch {
      lost = true;
      showFault("The server cannot be reached. Trying again.");
    }
  }
}

showLocalTimes();
follow();
