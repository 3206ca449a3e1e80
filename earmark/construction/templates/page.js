"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const isReview = data.mode === "review";
let at = 0;
let playing = null;
let work = {}; // by item: a review's decision and note, or the picked options

// Work is kept by name, so that reviewers who share a browser do not see each other's decisions.
const name = () => byId("name").value.trim();
const slot = () => `earmark-1:${data.key}:${name().toLowerCase()}`;
const entry = (item) => work[item.id] || {};
const isDone = (item) => Boolean(entry(item).decision || (entry(item).picked || []).length);
const tell = (text) => { byId("status").textContent = text; };

function remember(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    tell("This browser cannot remember your work, so save it before you close the page.");
  }
}

function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function change(fields) {
  if (!name()) {
    tell("Enter your name first.");
    byId("name").focus();
    return false;
  }
  tell("");
  const item = data.items[at];
  work = { ...work, ...recall(slot()), [item.id]: { ...entry(item), ...fields } }; // another part may be open too
  remember(slot(), work);
  return true;
}

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function optionButton(item, option) {
  const button = element("button", { disabled: isReview, className: option.mark === "true" ? "true" : "" });
  button.append(element("span", { textContent: option.text ? `${option.key}. ${option.text}` : option.key }));
  if (isReview) button.append(element("small", { textContent: option.mark }));
  else button.setAttribute("aria-pressed", (entry(item).picked || []).includes(option.key));
  button.onclick = () => pick(option.key);
  return button;
}

function show() {
  const item = data.items[at], media = data.media[item.media], done = data.items.filter(isDone).length;
  byId("task").textContent = item.task + (item.is_multiple ? " (one or more apply)" : "");
  byId("count").textContent = `${at + 1} of ${data.items.length}, ${done} done`;
  Object.assign(byId("progress"), { max: data.items.length, value: done });
  if (playing !== media) {
    playing = media;
    byId("audio").src = media.audio;
    byId("pictures").replaceChildren(...media.pictures.map((src) => element("img", { src, alt: "A frame of the clip" })));
  }
  byId("question").textContent = item.question;
  byId("options").replaceChildren(...item.options.map((option) => optionButton(item, option)));
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === data.items.length - 1;
  byId("open").disabled = done === data.items.length;
  if (!isReview) return;
  byId("flag").hidden = !item.row.answerable_from_text;
  for (const id of ["transcript", "description"]) byId(id).textContent = item.row[id];
  byId("note").value = entry(item).note || "";
  for (const id of ["accept", "reject"]) byId(id).setAttribute("aria-pressed", entry(item).decision === id);
}

function go(index) {
  at = Math.max(0, Math.min(index, data.items.length - 1));
  show();
}

const firstLeft = () => go(data.items.findIndex((item) => !isDone(item)));

function pick(key) {
  const item = data.items[at], had = item.is_multiple ? entry(item).picked || [] : [];
  const picked = item.options.map((option) => option.key).filter((each) => had.includes(each) !== (each === key));
  if (change({ picked })) go(item.is_multiple ? at : at + 1);
}

function decide(decision) {
  if (change({ decision, note: byId("note").value })) go(at + 1);
}

function cell(value) {
  const text = String(value);
  // A leading apostrophe keeps a spreadsheet from running text as a formula.
  return `"${(/^(\s*[=+\-@]|[\t\r])/.test(text) ? "'" + text : text).replaceAll('"', '""')}"`;
}

function sheet() {
  const rows = data.items.map((item) => ({ ...item.row, reviewer: name(), ...entry(item) }));
  const lines = [data.columns, ...rows.map((row) => data.columns.map((column) => row[column]))];
  return "\ufeff" + lines.map((line) => line.map(cell).join(",") + "\r\n").join("");
}

function predictions() {
  return data.items.filter(isDone).map((item) => {
    const reply = { model: `human:${name()}`, [data.reply_column]: entry(item).picked.join(", ") };
    return JSON.stringify({ ...JSON.parse(atob(item.record)), ...reply }) + "\n";
  }).join("");
}

function save() {
  const done = data.items.filter(isDone).length;
  if (!done) return tell(name() ? "There is nothing to save yet." : "Enter your name first.");
  const download = `${data.file}-${name().replace(/[^\p{L}\p{N}]+/gu, "_")}.${isReview ? "csv" : "jsonl"}`;
  const href = URL.createObjectURL(new Blob([isReview ? sheet() : predictions()]));
  element("a", { href, download }).click();
  tell(`Saved ${download}, with ${done} of ${data.items.length} done.`);
}

function resume() {
  work = recall(slot()) || {};
  firstLeft();
}

byId("name").value = recall("earmark-1:name") || "";
byId("name").oninput = () => { remember("earmark-1:name", name()); resume(); };
byId("name").onkeydown = (event) => {
  if (event.key === "Enter") event.target.blur(); // a handler that returns false cancels the key
};
byId("save").onclick = save;
byId("previous").onclick = () => go(at - 1);
byId("next").onclick = () => go(at + 1);
byId("open").onclick = firstLeft;
if (isReview) {
  for (const id of ["accept", "reject"]) byId(id).onclick = () => decide(id);
  byId("note").oninput = (event) => change({ note: event.target.value });
}
document.onclick = (event) => event.detail && event.target.closest("button")?.blur(); // or space would press it again
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, audio")) return;
  const key = event.key.toUpperCase(), audio = byId("audio");
  const actions = { ARROWLEFT: () => go(at - 1), ARROWRIGHT: () => go(at + 1) };
  if (event.target === document.body) actions[" "] = () => (audio.paused ? audio.play().catch(() => {}) : audio.pause());
  if (isReview) Object.assign(actions, { A: () => decide("accept"), R: () => decide("reject") });
  else for (const option of data.items[at].options) actions[option.key] = () => pick(option.key);
  if (Object.hasOwn(actions, key)) {
    event.preventDefault();
    actions[key]();
  }
};
resume();
