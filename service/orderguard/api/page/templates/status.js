// Only the server's escaped markup is ever parsed. Everything else is set as text.
const REFRESH_MS = 5000;
const SAME_SCORE = 1e-4;

const byId = (id) => document.getElementById(id);
const [unlock, trial] = [byId("unlock"), byId("trial")];
const fields = trial.elements;
let edited = false;
let latestTrial = 0;

async function call(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const headers = { "content-type": "application/json" };
  // A header holds bytes, and the server reads them as UTF-8.
  if (key) headers.authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  const reply = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${reply.status}.`, { cause: reply.status });
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className, dir: "auto" });
}

function say(id, text, className) {
  // A screen reader repeats whatever is set again.
  if (byId(id).textContent !== text) Object.assign(byId(id), { textContent: text, className });
}

// Replaces only what has changed, and carries the reader's focus and open details over.
function update(container, source) {
  const fresh = [...source.children];
  fresh.forEach((next, index) => {
    const old = container.children[index];
    if (!old) return container.append(next);
    if (old.dataset.version === next.dataset.version) return;
    const controls = (root) => [...root.querySelectorAll("a, button, summary, [tabindex]")];
    const focused = controls(old).indexOf(document.activeElement);
    const details = old.querySelectorAll("details");
    next.querySelectorAll("details").forEach((each, at) => (each.open = details[at]?.open ?? each.open));
    old.replaceWith(next);
    controls(next)[focused]?.focus({ preventScroll: true });
  });
  while (container.children.length > fresh.length) container.lastElementChild.remove();
}

async function refresh() {
  try {
    const page = new DOMParser().parseFromString(await (await call("status")).text(), "text/html");
    const chosen = fields.model.value;
    update(byId("cards"), page.getElementById("cards"));
    update(byId("sections"), page.getElementById("sections"));
    update(fields.model, page.getElementById("choices"));
    fields.model.selectedIndex = Math.max(0, [...fields.model].findIndex((option) => option.value === chosen));
    trial.hidden = !fields.model.length;
    if (fields.model.value !== chosen) chooseModel();
    unlock.hidden = true;
    say("notice", "", "");
  } catch (error) {
    if (error.cause !== 401) return say("notice", `${error.message} What is shown may be out of date.`, "wrong");
    say("notice", sessionStorage.getItem("key") ? "That API key is wrong." : "", "wrong");
    sessionStorage.removeItem("key");
    unlock.hidden = false;
    unlock.elements.key.focus();
  }
}

function chooseModel() {
  const model = fields.model.selectedOptions[0]?.dataset ?? {};
  if (!edited) for (const name of ["a", "b", "pair"]) fields[name].value = model[name] ?? "";
  byId("second").hidden = model.task !== "classification";
  byId("second").open = Boolean(fields.pair.value);
  latestTrial += 1;
  show([], "");
}

function show(answers, outcome, className = "") {
  const boxes = answers.map(([answer, note]) => {
    const box = element("div", "", "answer");
    box.append(element("p", answer));
    if (note) box.append(element("p", note, "muted"));
    return box;
  });
  byId("answers").replaceChildren(...boxes);
  say("outcome", outcome, className);
}

async function post(path, body) {
  return (await call(path, { method: "POST", body: JSON.stringify(body) })).json();
}

async function translate(text, { model, source, target }) {
  const { translations: [a, b] } = await post("v1/translate", { text, model, source, target });
  const answers = [a, b].map((side) => [side.text, side.finish_reason === "length" ? "Cut at the model's limit." : ""]);
  return [answers, a.text === b.text ? "Both get the same translation." : "The translations differ."];
}

async function classify(text, { model }) {
  const text_pair = fields.pair.value ? text.map(() => fields.pair.value) : undefined;
  const { results: [a, b] } = await post("v1/classify", { text, text_pair, model });
  const best = (side) => Object.entries(side.scores).sort((x, y) => y[1] - x[1]).slice(0, 3);
  const answers = [a, b].map((side) => [side.label, best(side).map(([label, score]) => `${label} ${score.toFixed(3)}`).join(" · ")]);
  if (a.label !== b.label) return [answers, "The labels differ."];
  const moved = Object.keys(a.scores).some((label) => Math.abs(a.scores[label] - b.scores[label]) > SAME_SCORE);
  return [answers, moved ? "The same label, with different scores." : "The same scores: the model saw no difference."];
}

async function embed(text, { model }) {
  const { embeddings } = await post("v1/embed", { text, model, normalize: true });
  const [a, b] = embeddings.map((side) => side.vector);
  const cosine = a.reduce((sum, value, index) => sum + value * b[index], 0);
  const answers = [a, b].map((vector) => [`${vector.slice(0, 4).map((value) => value.toFixed(3)).join(", ")}, …`, `${vector.length} values`]);
  return [answers, 1 - cosine > SAME_SCORE ? `The vectors differ: their cosine is ${cosine.toFixed(4)}.` : "The same vector: the model saw no difference."];
}

async function tag(text, { model }) {
  const { results } = await post("v1/tag", { text, model });
  const [a, b] = results.map((side) => side.entities.map((entity) => `${entity.text} (${entity.label})`));
  const answers = [a, b].map((entities) => [entities.join(", ") || "No entities", ""]);
  return [answers, a.toSorted().join() === b.toSorted().join() ? "Both have the same entities." : "The entities differ."];
}

const TASKS = { translation: translate, classification: classify, embedding: embed, tagging: tag };

trial.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [model, mine] = [fields.model.selectedOptions[0].dataset, ++latestTrial];
  show([], "Working…", "muted");
  const ask = TASKS[model.task];
  const result = await ask([fields.a.value, fields.b.value], model).catch((error) => [[], error.message, "wrong"]);
  if (mine === latestTrial) show(...result);
});
trial.addEventListener("input", (event) => (edited ||= event.target !== fields.model));
fields.model.addEventListener("change", chooseModel);

unlock.addEventListener("submit", async (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", unlock.elements.key.value.trim());
  unlock.reset();
  await refresh();
  if (unlock.hidden) byId("cards").querySelector("a")?.focus();
});

byId("sections").addEventListener("click", async ({ target: button }) => {
  // A disabled button would lose the keyboard's focus.
  if (!button.dataset.audit || button.ariaDisabled) return;
  Object.assign(button, { ariaDisabled: "true", textContent: "Auditing…" });
  const failure = await post(`v1/models/${button.dataset.audit}/audit`).then(() => null, (error) => error);
  Object.assign(button, { ariaDisabled: null, textContent: "Audit now" });
  await refresh();
  if (failure) say("notice", failure.message, "wrong");
});

await refresh();
setInterval(() => unlock.hidden && !document.hidden && refresh(), REFRESH_MS);
