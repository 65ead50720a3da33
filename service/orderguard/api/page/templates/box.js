// The box that sends two orders of a sentence to a model.
import { byId, post, say, update } from "./shared.js";

const SAME_LOGIT = 1e-3;
const TEXTS = ["a", "b", "pair", "labels"];

const form = byId("trial");
const fields = form.elements;
let edited = false;
let latestTrial = 0;

// The chosen model stays in the list while the server lacks it, so that no other one answers in its place.
export function offer(choices) {
  const chosen = fields.model.selectedOptions[0];
  update(fields.model, choices);
  if (chosen && !optionFor(chosen.value)) fields.model.append(chosen);
  const wanted = (chosen ?? fields.model[0])?.value;
  if (fields.model.value !== wanted) fields.model.value = wanted;
  if (!chosen) chooseModel();
  showFields();
  form.hidden = !fields.model.length;
}

export function clear() {
  fields.model.replaceChildren();
  form.hidden = true;
}

export function forget() {
  form.reset();
  edited = false;
  dropAnswers();
}

export function saved() {
  const names = ["model", "format", ...(edited ? TEXTS : [])];
  return Object.fromEntries(names.map((name) => [name, fields[name].value]));
}

export function restore(values) {
  if (optionFor(values.model)) fields.model.value = values.model;
  for (const [name, value] of Object.entries(values)) if (name !== "model") fields[name].value = value;
  edited = "a" in values;
  chooseModel();
}

const optionFor = (value) => [...fields.model].find((option) => option.value === value);
const chosenModel = () => fields.model.selectedOptions[0]?.dataset ?? {};

function chooseModel() {
  if (!edited) for (const name of TEXTS) fields[name].value = chosenModel()[name] ?? "";
  showFields();
  dropAnswers();
}

function dropAnswers() {
  latestTrial += 1;
  show([], "");
}

// A hidden field is disabled too, which keeps it out of what is sent.
function showFields() {
  const model = chosenModel();
  const shown = { pair: "pair" in model, labels: "labels" in model, formats: model.task === "translation" };
  for (const name in shown) fields[name].disabled = fields[name].closest("label, fieldset").hidden = !shown[name];
  // Each label becomes a second text, which leaves no room for another.
  fields.pair.disabled ||= shown.labels && Boolean(fields.labels.value.trim());
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className, dir: "auto" });
}

function show(answers, outcome, className = "") {
  const boxes = answers.map(([answer, ...notes]) => {
    const box = element("div", "", "answer");
    box.append(element("p", answer), ...notes.filter(Boolean).map((note) => element("p", note, "muted")));
    return box;
  });
  byId("answers").replaceChildren(...boxes);
  say(byId("outcome"), outcome, className);
}

const cutNote = (side, limit) => side.truncated && `This text is too long, so the model read only ${limit} tokens of it.`;

async function translate(text, { model, source, target }, { format }) {
  const { translations: [a, b] } = await post("v1/translate", { text, model, source, target, format });
  const notes = { length: "Cut at the model's limit.", incomplete: "The model seems to have left something out." };
  const answers = [a, b].map((side) => [side.text, notes[side.finish_reason] ?? false]);
  return [answers, a.text === b.text ? "Both get the same translation." : "The translations differ."];
}

const withinRounding = (what, precision) => `The ${what} differ by no more than ${precision} rounding can, so this proves nothing.`;

// The audit compares logits, since a sigmoid or a softmax squeezes a large difference into a tiny one.
function logitGap(a, b, head) {
  const log = (share) => Math.log(Math.max(share, Number.MIN_VALUE));
  const logit = { sigmoid: (score) => log(score) - log(1 - score), softmax: log, identity: Number }[head];
  return Math.max(...Object.keys(a.scores).map((label) => Math.abs(logit(a.scores[label]) - logit(b.scores[label]))));
}

async function classify(text, { model, limit, head, noise, precision }, { pair, labels: written = "" }) {
  const own = [...new Set(written.split(",").map((label) => label.trim()).filter(Boolean))];
  const labels = own.length ? own : undefined;
  const text_pair = pair?.trim() ? [pair, pair] : undefined;
  const { results: [a, b] } = await post("v1/classify", { text, text_pair, labels, model, truncate: true });
  const best = (side) => Object.entries(side.scores).sort((x, y) => y[1] - x[1]).slice(0, 3);
  const gap = logitGap(a, b, labels ? "softmax" : head);
  const scoresTo = (digits, side) => best(side).map(([label, score]) => `${label} ${score.toPrecision(digits)}`).join(" · ");
  const digits = (gap > SAME_LOGIT && [3, 5, 8, 12].find((count) => scoresTo(count, a) !== scoresTo(count, b))) || 3;
  const answers = [a, b].map((side) => [side.label, scoresTo(digits, side), cutNote(side, limit)]);
  if (gap <= SAME_LOGIT) return [answers, "The same scores: the model saw no difference."];
  if (gap <= noise) return [answers, withinRounding("scores", precision)];
  if (a.label !== b.label) return [answers, "The labels differ."];
  return [answers, best(a).length > 1 ? "The same label, with different scores." : "The scores differ."];
}

async function embed(text, { model, limit, noise, precision }) {
  const { embeddings } = await post("v1/embed", { text, model, normalize: true, truncate: true });
  const [a, b] = embeddings.map((side) => side.vector);
  const cosine = a.reduce((sum, value, index) => sum + value * b[index], 0);
  const start = (vector) => `${vector.slice(0, 4).map((value) => value.toFixed(3)).join(", ")}, …`;
  const answers = embeddings.map((side) => [start(side.vector), `${side.vector.length} values`, cutNote(side, limit)]);
  if (1 - cosine > noise) return [answers, `The vectors differ: their cosine is ${cosine.toFixed(5)}.`];
  return [answers, precision === "fp32" ? "The same vector: the model saw no difference." : withinRounding("vectors", precision)];
}

async function tag(text, { model }) {
  const { results } = await post("v1/tag", { text, model });
  const [a, b] = results.map((side) => side.entities.map((entity) => `${entity.text} (${entity.label})`));
  const answers = [a, b].map((entities) => [entities.join(", ") || "No entities"]);
  return [answers, a.toSorted().join() === b.toSorted().join() ? "Both have the same entities." : "The entities differ."];
}

const TASKS = { translation: translate, classification: classify, embedding: embed, tagging: tag };

// The server words its errors for a programmer, who can change the request.
function explain({ status, message }, { model, state }) {
  const blocked = `${model} failed its audit, so it answers nothing. Its card says what is wrong and what to do.`;
  const worded = {
    401: "The server no longer takes this API key.",
    404: `${model} is not being served now. Choose another model.`,
    413: "These texts are longer than the server takes. Try shorter ones.",
    429: "The server is too busy. Try again in a moment.",
    503: state === "blocked" ? blocked : `${model} is not ready. Try again in a moment.`,
    504: `${model} did not answer in time. Try shorter texts.`,
  };
  return worded[status] ?? message.replace(/^Text ([01]) /, (_, side) => `The ${["first", "second"][side]} order `);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [model, mine] = [chosenModel(), ++latestTrial];
  const { a, b, ...options } = Object.fromEntries(new FormData(form));
  if (!a.trim() || !b.trim()) return show([], "Write some words in both boxes.", "wrong");
  show([], "Working…", "muted");
  const result = await TASKS[model.task]([a, b], model, options).catch((error) => [[], explain(error, model), "wrong"]);
  if (mine !== latestTrial) return;
  show(...result);
  byId("result").scrollIntoView({ block: "nearest" });
});
form.addEventListener("input", ({ target }) => {
  edited ||= TEXTS.includes(target.name);
  dropAnswers();
});
fields.labels.addEventListener("input", showFields);
fields.model.addEventListener("change", chooseModel);
