// Keeps the parts of a page that are marked `data-live` in step with the server.

import { showFault } from "./client.js";

const PLAYING_MS = 1000;
const IDLE_MS = 5000;

// Each live part as the server last sent it, by its id.
const sent = new Map();
let newestRequest = 0;

function localise() {
  for (const time of document.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

// Replaces only what the server changed, so that a button keeps its focus and its click.
function patch(shown, before, after) {
  if (before.isEqualNode(after)) return;
  const count = after.childNodes.length;
  const alike = before.cloneNode().isEqualNode(after.cloneNode());
  if (alike && [shown, before].every((node) => node.childNodes.length === count)) {
    [...shown.childNodes].forEach((child, at) => {
      patch(child, before.childNodes[at], after.childNodes[at]);
    });
  } else {
    shown.replaceWith(after.cloneNode(true));
  }
}

async function refresh() {
  const request = ++newestRequest;
  const response = await fetch(location.origin + location.pathname + location.search);
  if (response.status === 404) return location.reload();
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (request !== newestRequest) return;
  for (const [id, before] of sent) {
    const after = page.getElementById(id);
    if (!after) return location.reload();
    patch(document.getElementById(id), before, after);
    sent.set(id, after);
  }
  localise();
}

async function follow() {
  let lost = false;
  while (document.querySelector("[data-live=follow]")) {
    const pause = document.querySelector("[data-playing]") ? PLAYING_MS : IDLE_MS;
    await new Promise((resume) => setTimeout(resume, pause));
    if (document.hidden) continue;
    try {
      await refresh();
      if (lost) showFault(null);
      lost = false;
    } catch {
      lost = true;
      showFault("The server cannot be reached. Trying again.");
    }
  }
}

// A filter changes the address in place, so Back leaves the page and returns to the same list.
function filter(event) {
  event.preventDefault();
  const query = new URLSearchParams(new FormData(event.currentTarget));
  history.replaceState(null, "", `${document.URL.split(/[?#]/)[0]}?${query}`);
  refresh().catch(() => showFault("The server cannot be reached."));
}

for (const part of document.querySelectorAll("[data-live]")) sent.set(part.id, part.cloneNode(true));
for (const form of document.querySelectorAll("form.filters")) {
  form.addEventListener("input", filter);
  form.addEventListener("submit", filter);
}
localise();
follow();
