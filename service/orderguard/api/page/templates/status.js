// Keeps the models' cards and sections current, and says so in plain sight when it cannot.
import * as box from "./box.js";
import { byId, call, post, say, update } from "./shared.js";

const REFRESH_MS = 4000;
const PATIENCE_MS = 6000;

const [unlock, cards, sections] = ["unlock", "cards", "sections"].map(byId);
const wantsReport = "report" in document.body.dataset; // The page stands in for a report that needs the key.
const audits = new Map(); // By model: what to say of the audit that its button asked for.
let confirmedAt = null;
let asking = null;
let place = savedPlace();

async function refresh() {
  asking?.abort();
  const mine = (asking = new AbortController());
  const timer = setTimeout(() => mine.abort(), PATIENCE_MS);
  const reply = await call(wantsReport ? location.href : "status", { signal: mine.signal }).catch((error) => error);
  clearTimeout(timer);
  if (asking !== mine) return;
  asking = null;
  if (reply.status === 401) return lock(sessionStorage.getItem("key") ? "That API key is wrong." : "");
  if (reply instanceof Error) return doubt(reply.message);
  if (wantsReport) return become(reply);
  const page = new DOMParser().parseFromString(reply, "text/html");
  if (!page.getElementById("cards")) return doubt("Something other than the server answered: reload the page.");
  confirmedAt = new Date();
  unlock.hidden = true;
  byId("lock").hidden = !sessionStorage.getItem("key");
  keepingPlace(() => {
    update(cards, page.getElementById("cards"));
    update(sections, page.getElementById("sections"));
    byId("legend").hidden = !cards.querySelector(".big");
    say(byId("unready"), page.getElementById("unready").textContent);
    box.offer(page.getElementById("choices"));
    warn(page.getElementById("trouble").textContent);
  });
}

function become(report) {
  clearInterval(polling);
  document.open();
  document.write(report);
  document.close();
}

// While a warning stands, no verdict is drawn as current.
function warn(text) {
  say(byId("notice"), text);
  document.body.classList.toggle("outdated", Boolean(text));
  document.title = text ? "Out of date · orderguard" : "orderguard";
  showAudits();
}

function doubt(reason) {
  const since = confirmedAt?.toISOString().slice(11, 19);
  warn(since ? `${reason} What is shown is from ${since} UTC, and may be out of date.` : reason);
}

function lock(reason) {
  asking = confirmedAt = null;
  sessionStorage.removeItem("key");
  for (const list of [cards, sections, byId("unready")]) list.replaceChildren();
  byId("legend").hidden = true;
  box.clear();
  warn("");
  say(byId("notice"), reason);
  [unlock.hidden, byId("lock").hidden] = [false, true];
  unlock.elements.key.focus();
}

// Timers stop in a hidden tab or a sleeping computer, so what they last showed may be hours old.
function poll() {
  if (!unlock.hidden && !document.body.classList.contains("outdated")) return;
  const age = confirmedAt ? new Date() - confirmedAt : 0;
  if (age > REFRESH_MS + PATIENCE_MS && !byId("notice").textContent) doubt("Waiting for the server.");
  if (!asking && !document.hidden) refresh();
}

// The browser looks for the reader's place before the models have arrived, so the page must find it.
function savedPlace() {
  const [{ type }] = [...performance.getEntriesByType("navigation"), {}];
  const saved = JSON.parse(sessionStorage.getItem("place"));
  return { ...(type !== "navigate" && saved?.url === location.href && saved) };
}

function isTarget(id) {
  return [encodeURI(id), encodeURIComponent(id)].includes(location.hash.slice(1));
}

function goToPlace() {
  if (place.box) box.restore(place.box);
  document.querySelectorAll("details").forEach((each, at) => (each.open = place.open?.[at] ?? each.open));
  if ("top" in place) scrollTo(0, place.top);
  else [...sections.children].find((each) => isTarget(each.id))?.scrollIntoView();
  // A model that is still loading will grow, and move those below it.
  place = sections.querySelector(".pending") ? { ...place, found: true } : null;
}

// Scroll anchoring loses an element that is replaced, so the part at the top of the window is held here.
function keepingPlace(change) {
  const held = [byId("trial"), ...sections.children].findLast((each) => !each.hidden && each.getBoundingClientRect().top <= 1);
  const top = held?.getBoundingClientRect().top;
  change();
  if (place) goToPlace();
  else if (held && byId(held.id)) scrollBy(0, byId(held.id).getBoundingClientRect().top - top);
}

function showAudits() {
  const isLost = document.body.classList.contains("outdated");
  for (const button of sections.querySelectorAll("[data-audit]")) {
    const { running, finished, text, className } = audits.get(button.dataset.audit) ?? {};
    const note = button.closest("header").querySelector("output");
    // A disabled button would lose the keyboard's focus.
    button.ariaDisabled = running ? "true" : null;
    say(button, running ? "Auditing…" : "Audit now");
    if (running && isLost) say(note, "The server has gone quiet, so this audit may not finish.", "wrong");
    else say(note, finished === button.dataset.finished ? text : "", className);
  }
}

async function audit(name) {
  audits.set(name, { running: true });
  showAudits();
  const failure = await post(`v1/models/${encodeURIComponent(name)}/audit`).then(() => null, (error) => error);
  // What is said holds until a later audit finishes.
  const shown = () => byId(`model-${name}`)?.querySelector("[data-audit]")?.dataset.finished;
  if (!failure) await refresh();
  const outcome = failure ? { text: `No new verdict. ${failure.message}`, className: "wrong" } : { text: "The audit finished.", className: "muted" };
  audits.set(name, { ...outcome, finished: shown() });
  showAudits();
  if (failure) await refresh();
}

// A link cannot carry the key.
async function openReport(link) {
  const report = await call(link.href).catch((error) => doubt(error.message));
  if (report) open(URL.createObjectURL(new Blob([report], { type: "text/html" })));
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.dataset.audit && !target.ariaDisabled) audit(target.dataset.audit);
  if (target.matches(".report") && sessionStorage.getItem("key")) {
    event.preventDefault();
    openReport(target);
  }
});
byId("lock").addEventListener("click", () => {
  lock("");
  box.forget();
  sessionStorage.removeItem("place");
});
unlock.addEventListener("submit", async (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", unlock.elements.key.value.trim());
  unlock.reset();
  await refresh();
  if (unlock.hidden && !scrollY) cards.querySelector("a")?.focus();
});

for (const type of ["keydown", "pointerdown", "wheel"]) addEventListener(type, () => place?.found && (place = null));
addEventListener("pagehide", () => {
  const open = [...document.querySelectorAll("details")].map((each) => each.open);
  if (confirmedAt) sessionStorage.setItem("place", JSON.stringify({ url: location.href, top: scrollY, open, box: box.saved() }));
});
document.addEventListener("visibilitychange", poll);
const polling = setInterval(poll, REFRESH_MS);
poll();
