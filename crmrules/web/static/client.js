// Calls the API, and shows what went wrong.

// From the origin, since fetch refuses an address that inherits a user name and password.
export const base = location.origin + document.querySelector("main").dataset.base;

export async function api(method, path, body) {
  const response = await fetch(`${base}/api${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    const error = new Error(answer.error ?? `The server answered ${response.status}.`);
    throw Object.assign(error, { status: response.status, diagnostics: answer.diagnostics });
  }
  return answer;
}

// Never settles, so that the button that led here stays disabled until the next page shows.
export function go(path) {
  location.assign(base + path);
  return new Promise(() => {});
}

// Back may bring a page out of the browser's memory, with stale scores and a disabled button.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

export function showFault(text) {
  const fault = document.querySelector("#fault");
  fault.replaceChildren(...words(text ?? ""));
  fault.hidden = !text;
}

// Runs a button's work once at a time.
export async function busy(button, work) {
  if (button.disabled) return;
  showFault(null);
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    showFault(error.message);
  } finally {
    button.disabled = false;
  }
}

export function onSubmit(form, work) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(form.querySelector("button:not([type])"), () => work(new FormData(form)));
  });
}

// A fault is about what was sent, so it goes once the user starts to mend that.
document.addEventListener("input", () => showFault(null));

// Strings among the children become text, never markup.
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

// A message, with what it has in backticks as code.
export function words(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? element("code", "", part) : part));
}
