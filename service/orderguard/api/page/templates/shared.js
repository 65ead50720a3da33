// What the page's scripts share. Only the server's escaped markup is ever parsed: all else is set as text.
export const byId = (id) => document.getElementById(id);

// Throws an error whose `status` is the reply's, or undefined if there was none.
export async function call(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const headers = { "content-type": "application/json", "x-requested-with": "orderguard" };
  // A header holds bytes, and the server reads them as UTF-8.
  if (key) headers.authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  let reply, text;
  try {
    reply = await fetch(path, { ...options, headers });
    if (reply.ok) text = await reply.text();
  } catch {
    throw new Error(options.signal?.aborted ? "The server is not answering." : "The server cannot be reached.");
  }
  if (reply.ok) return text;
  const problem = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(sentence(problem.detail ?? `the server answered ${reply.status}`)), { status: reply.status });
}

export async function post(path, body = {}) {
  return JSON.parse(await call(path, { method: "POST", body: JSON.stringify(body) }));
}

function sentence(text) {
  // A message may start with a model's name, whose letters must stay as they are.
  return text.replace(/^(the|a|no|text) /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.?$/, ".");
}

export function say(element, text, className = "") {
  // A screen reader repeats whatever is set again.
  if (element.textContent !== text) Object.assign(element, { textContent: text, className });
}

const markupOf = new WeakMap();

// Makes the container's children those of the source, replacing only the ones that have changed.
export function update(container, source) {
  const stale = new Map([...container.children].map((child) => [child.dataset.key, child]));
  const fresh = [...source.children];
  for (const [key, child] of stale) if (!fresh.some((next) => next.dataset.key === key)) child.remove();
  fresh.forEach((next, index) => {
    let current = stale.get(next.dataset.key);
    if (next.matches(".pending") && current?.matches(":not(.pending)")) {
      // The server is restarting. What the reader was looking at stays, in grey, until there is news.
      current.classList.add("outdated");
      markupOf.delete(current);
    } else if (markupOf.get(current) !== next.outerHTML) {
      markupOf.set(next, next.outerHTML);
      if (current) replace(current, next);
      current = next;
    }
    if (container.children[index] !== current) container.insertBefore(current, container.children[index] ?? null);
  });
}

// Carries the reader's focus and open details over.
function replace(old, next) {
  const controls = (root) => [...root.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = controls(old).indexOf(document.activeElement);
  const details = old.querySelectorAll("details");
  next.querySelectorAll("details").forEach((each, at) => (each.open = details[at]?.open ?? each.open));
  old.replaceWith(next);
  controls(next)[focused]?.focus({ preventScroll: true });
}
