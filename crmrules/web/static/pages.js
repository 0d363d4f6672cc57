// The buttons of every page, and the forms that start a run.

import { api, busy, element, go, onSubmit } from "./client.js";
import "./live.js";

const COPIED_MS = 2000;

async function startRun(body) {
  return go(`/runs/${(await api("POST", "/runs", body)).id}`);
}

// Each is the work of a button that has this `data-` attribute.
const buttons = {
  run: ({ dataset }) => startRun(JSON.parse(dataset.run)),

  async cancel({ dataset }) {
    await api("POST", `/runs/${dataset.cancel}/cancel`);
    return go(`/runs/${dataset.cancel}`);
  },

  async delete({ dataset }) {
    if (!confirm(dataset.confirm)) return;
    await api("DELETE", dataset.delete);
    return go(dataset.then);
  },

  async samples() {
    for (const [name, sample] of [["Careful agent", "careful"], ["Reckless agent", "reckless"]]) {
      const agent = await api("POST", "/agents", { name, protocol: "sample", sample });
      await api("POST", "/runs", { agent_id: agent.id });
    }
    return go("");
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
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  },

  async download({ dataset }) {
    const results = await api("GET", `/runs/${dataset.download}/results?reveal=${dataset.reveal}`);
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

onSubmit(document.querySelector("#new-run"), (data) => {
  const chosen = data.getAll("scenario_ids");
  if (!chosen.length) throw new Error("Choose at least one scenario.");
  const [agent_id, trials] = ["agent_id", "trials"].map((key) => Number(data.get(key)));
  return startRun({ agent_id, trials, scenario_ids: chosen });
});

// Behind a proxy, only the browser is sure to know the server's public address.
for (const each of document.querySelectorAll("[data-origin]")) each.textContent = location.origin;
