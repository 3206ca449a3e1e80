// The row browser. Only one page of rows is ever in the document, and all text goes in as text nodes.
"use strict";

const PAGE_SIZE = 20;
const WINDOW = 512;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rows = data.rows.map(([run, uid, task, outcome, read, gold, reason, prompt, reply, audio, tracks]) =>
  ({ run, uid, task, outcome, read, gold, reason, prompt, reply, audio, tracks }));
let matching = rows;
let page = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function offer(id, entries) {
  const chosen = byId(id).value;
  byId(id).replaceChildren(new Option("All", ""), ...entries.map(([value, label]) => new Option(label, value)));
  if (entries.some(([value]) => String(value) === chosen)) byId(id).value = chosen;
}

function distinct(among, key) {
  return [...new Set(among.map((row) => row[key]))].sort().map((value) => [value, value]);
}

function filter() {
  const run = byId("run").value;
  const ofRun = rows.filter((row) => !run || row.run === Number(run));
  offer("task", distinct(ofRun, "task"));
  offer("outcome", distinct(ofRun, "outcome"));
  const [task, outcome, search] = ["task", "outcome", "search"].map((id) => byId(id).value);
  const needle = search.trim().toLowerCase();
  const needsAudio = byId("audible").checked;
  matching = ofRun.filter((row) =>
    (!task || row.task === task) && (!outcome || row.outcome === outcome) && (!needsAudio || row.audio) &&
    (!needle || (row.text ??= `${row.uid}\n${row.prompt}\n${row.reply}`.toLowerCase()).includes(needle)));
  turnTo(0);
}

function turnTo(number) {
  page = number;
  const first = page * PAGE_SIZE;
  const shown = matching.slice(first, first + PAGE_SIZE);
  const lines = shown.map((row) => {
    const line = element("tr", "", element("td", "text", row.task), element("td", `text ${row.outcome.replace(" ", "-")}`, row.outcome),
      element("td", "text", row.reply.slice(0, 120)), element("td", "text", row.gold ?? ""));
    line.tabIndex = 0;
    line.onclick = () => show(row, line);
    line.onkeydown = (event) => event.key === "Enter" && show(row, line);
    return line;
  });
  byId("list").tBodies[0].replaceChildren(...lines);
  byId("count").textContent = shown.length
    ? `${(first + 1).toLocaleString("en")} to ${(first + shown.length).toLocaleString("en")} of ${matching.length.toLocaleString("en")} rows`
    : "No row matches";
  byId("earlier").disabled = page === 0;
  byId("later").disabled = first + PAGE_SIZE >= matching.length;
  if (shown.length) show(shown[0], lines[0]);
  else byId("detail").replaceChildren();
}

function show(row, line) {
  document.querySelector("#list .chosen")?.classList.remove("chosen");
  line.classList.add("chosen");
  const facts = { Run: data.runs[row.run], Outcome: row.outcome, "Read as": row.read ?? "nothing", Why: row.reason, "True answer": row.gold };
  const parts = [
    element("h3", "", row.uid),
    element("dl", "", ...Object.entries(facts).filter(([, value]) => value).flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)])),
  ];
  if (row.tracks) parts.push(element("h4", "", "Timeline"), timeline(row.tracks));
  for (const [label, clip] of Object.entries(row.audio ?? {})) parts.push(...player(label, data.clips[clip]));
  if (!row.audio) parts.push(element("p", "note", "This row has no audio in this report."));
  parts.push(element("h4", "", "Prompt"), element("pre", "", row.prompt), element("h4", "", "Reply"), element("pre", "", row.reply));
  byId("detail").replaceChildren(...parts);
}

function timeline(tracks) {
  const length = 4 * Math.ceil(Math.max(1, ...Object.values(tracks).flat(2)) / 4);
  const placed = (made, start, end) => {
    made.style.left = `${100 * start / length}%`;
    if (end) made.style.width = `${100 * (end - start) / length}%`;
    return made;
  };
  const lanes = Object.entries(tracks).flatMap(([name, spans], index) => [
    element("span", "name", name),
    element("span", "track", ...spans.map(([start, end]) => placed(element("i", `speech c${index}`), start, end))),
    element("span"),
  ]);
  const ticks = [0, 1, 2, 3, 4].map((step) => placed(element("span", "", `${step * length / 4} s`), step * length / 4));
  return element("div", "bars", ...lanes, element("span"), element("span", "axis", ...ticks));
}

function player(label, [url, rate]) {
  const [heading, audio, canvas] = [element("h4", "", label), element("audio"), element("canvas")];
  audio.controls = true;
  audio.src = url;
  const bytes = Uint8Array.from(atob(url.slice(url.indexOf(",") + 1)), (char) => char.charCodeAt(0));
  new OfflineAudioContext(1, 1, rate).decodeAudioData(bytes.buffer).then((sound) => {
    drawSpectrogram(canvas, sound.getChannelData(0));
    heading.append(` (${sound.duration.toFixed(2)} s; spectrogram from 0 to ${rate / 2000} kHz)`);
  }, () => canvas.replaceWith(element("p", "note", "This browser cannot decode the clip.")));
  return [heading, audio, canvas];
}

// The power in each frequency bin, by a radix-2 FFT.
function spectrum(frame) {
  const size = frame.length;
  const [real, imaginary] = [new Float32Array(size), new Float32Array(size)];
  for (let index = 0, reversed = 0; index < size; index++) {
    real[reversed] = frame[index];
    let bit = size >> 1;
    for (; reversed & bit; bit >>= 1) reversed ^= bit;
    reversed |= bit;
  }
  for (let half = 1; half < size; half *= 2) {
    for (let step = 0; step < half; step++) {
      const [cos, sin] = [Math.cos(Math.PI * step / half), -Math.sin(Math.PI * step / half)];
      for (let low = step, high = step + half; high < size; low += 2 * half, high += 2 * half) {
        const turnedReal = real[high] * cos - imaginary[high] * sin;
        const turnedImaginary = real[high] * sin + imaginary[high] * cos;
        real[high] = real[low] - turnedReal;
        imaginary[high] = imaginary[low] - turnedImaginary;
        real[low] += turnedReal;
        imaginary[low] += turnedImaginary;
      }
    }
  }
  return real.slice(0, size / 2).map((value, bin) => value ** 2 + imaginary[bin] ** 2);
}

function drawSpectrogram(canvas, samples) {
  const size = Math.min(WINDOW, 2 ** Math.max(4, Math.floor(Math.log2(samples.length / 4))));
  [canvas.width, canvas.height] = [480, size / 2];
  const taper = Float32Array.from({ length: size }, (_, index) => Math.sin(Math.PI * index / size) ** 2);
  const columns = Array.from({ length: canvas.width }, (_, x) => {
    const start = Math.round(x * samples.length / canvas.width) - size / 2;
    return spectrum(taper.map((weight, index) => weight * (samples[start + index] ?? 0)));
  });
  const loudest = Math.max(1e-12, ...columns.map((column) => Math.max(...column)));
  const picture = new ImageData(canvas.width, canvas.height);
  columns.forEach((column, x) => column.forEach((power, bin) => {
    const level = Math.max(0, 1 + Math.log10(power / loudest + 1e-12) / 7);  // 70 dB of range
    picture.data.set([248 - 300 * level, 250 - 235 * level, 252 - 170 * level, 255], 4 * ((canvas.height - 1 - bin) * canvas.width + x));
  }));
  canvas.getContext("2d").putImageData(picture, 0, 0);
  canvas.dataset.drawn = "yes";
}

offer("run", data.runs.map((name, index) => [index, name]));
byId("filters").oninput = filter;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("earlier").onclick = () => turnTo(page - 1);
byId("later").onclick = () => turnTo(page + 1);
filter();
