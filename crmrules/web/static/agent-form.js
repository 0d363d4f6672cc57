// The form that adds or edits an agent.

import { api, go, onSubmit } from "./client.js";

const form = document.querySelector("#agent");
const { id } = form.dataset;

// A field of another protocol is disabled too, so that it is neither checked nor sent.
function showProtocol() {
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(form.elements.protocol.value);
  }
  for (const field of form.elements) field.disabled = Boolean(field.closest("[hidden]"));
}

function parsed(text) {
  try {
    const value = JSON.parse(text.trim() || "{}");
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.value ? Number(field.value) : null;
  return field.name === "tool_results" ? parsed(field.value) : field.value;
}

function values(fields) {
  const named = fields.filter((field) => field.name && (field.type !== "radio" || field.checked));
  return named.map((field) => [field.name, valueOf(field)]);
}

const stored = new Map(id ? values([...form.elements]) : []);

// Only what was changed is sent, so that an edit made in another tab stays.
onSubmit(form, async () => {
  const changed = values([...form.elements].filter((field) => !field.disabled)).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(stored.get(name)),
  );
  const { remove_key, api_key, ...body } = Object.fromEntries(changed);
  if (api_key || remove_key) body.api_key = api_key || null;
  body.protocol = form.elements.protocol.value;
  const saved = await (id ? api("PUT", `/agents/${id}`, body) : api("POST", "/agents", body));
  return go(`/agents/${saved.id}`);
});

form.elements.tool_results.addEventListener("input", ({ target }) => {
  target.setCustomValidity(parsed(target.value) ? "" : "Write a JSON object, such as {}.");
});
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
for (const choice of form.elements.protocol) choice.addEventListener("change", showProtocol);
showProtocol();
