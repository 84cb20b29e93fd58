// The labelling page's stand-in for the kernel: it answers the labeller's messages from the browser's own storage.

const work = JSON.parse(document.getElementById("work").textContent);
const { traces } = work;
const storage = browserStore(`tide-lab labels ${work.key}`);
let kept = { labels: {}, undo: [], savedAt: 0, place: null };
let canKeep = true;
let last = "";

// What was done on this page, unless the page was made with a newer label.
const changed = ({ id, label }) => (kept.labels[id]?.at > (label?.at ?? 0) ? kept.labels[id] : null);
const labelOf = (place) => (traces[place] && (changed(traces[place]) ?? traces[place].label)) || { verdict: "", level: null, note: "", at: 0 };
const unsaved = () => traces.filter((trace) => changed(trace)?.at > kept.savedAt).length;
const clock = (...after) => Math.ceil(Math.max(Date.now(), ...after.map((time) => time + 1)));

function write(place, label) {
  kept.labels[traces[place].id] = { ...label, at: clock(labelOf(place).at, kept.savedAt) };
}

function nextOpen(after) {
  const order = traces.map((_, n) => (after + 1 + n) % traces.length);
  return order.find((place) => !labelOf(place).verdict) ?? traces.length;
}

// Only a note that was edited here is written, so that an older tab cannot blank a newer one.
function note({ place, note: text }) {
  if (place < traces.length && text.trim() !== values.state.note) write(place, { ...labelOf(place), note: text.trim() });
}

const csvCell = (text) => `"${String(text).replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;

function csv() {
  const { labeller, by, answers } = work.about;
  const rows = traces.filter(changed).map((trace) => {
    const { verdict, level, note, at } = changed(trace);
    const word = answers.find((answer) => answer.verdict === verdict && answer.level === level)?.word ?? verdict;
    return [trace.id, word.toLowerCase(), note, labeller, by, new Date(at).toISOString()];
  });
  return [["id", "label", "note", "labeller", "by", "page_time"], ...rows].map((row) => row.map(csvCell).join(",")).join("\r\n");
}

const ACTIONS = {
  note,
  give({ place, verdict, level }) {
    kept.undo.push([traces[place].id, labelOf(place)]);
    write(place, { ...labelOf(place), verdict, level });
    const answer = work.about.answers.find((one) => one.verdict === verdict && one.level === level);
    [kept.place, last] = [nextOpen(place), `Trace ${place + 1} kept as ${answer.word.toLowerCase()}`];
  },
  go({ to }) {
    [kept.place, last] = [Math.min(Math.max(to, 0), traces.length), ""];
  },
  undo() {
    const [id, earlier] = kept.undo.pop() ?? [];
    const place = traces.findIndex((trace) => trace.id === id);
    if (place < 0) return (last = "Nothing to undo");
    write(place, { ...earlier, note: labelOf(place).note });
    [kept.place, last] = [place, `Undid the last change to ${place + 1}`];
  },
  save() {
    if (!traces.some(changed)) return (last = "There is nothing to save yet");
    const href = URL.createObjectURL(new Blob(["\ufeff", csv(), "\r\n"], { type: "text/csv" }));
    const download = `labels-${work.about.labeller.replace(/[^\p{L}\p{N}]+/gu, "-")}-${work.key.slice(0, 4)}.csv`;
    make("a", { href, download }).click();
    kept.savedAt = Math.max(...traces.map((trace) => changed(trace)?.at ?? 0));
    last = `Saved ${download}. Send that file back.`;
  },
};

const values = {};
const listeners = new EventTarget();
const emit = (name, detail) => listeners.dispatchEvent(new CustomEvent(name, { detail }));

function show() {
  const { place } = kept;
  const { verdict, level, note } = labelOf(place);
  const reading = traces[place]?.html ?? "";
  const steps = traces.map((_, n) => labelOf(n).verdict[0] ?? "-").join("");
  const notice = canKeep ? "" : "This browser keeps nothing for this page. Save a file before you close or reload it.";
  const turned = values.state?.place !== place;
  const state = { ...work.about, place, done: place === traces.length, steps, verdict, level, note, last, notice, unsaved: unsaved() };
  Object.assign(values, { reading, state });
  if (turned) emit("change:reading");
  emit("change:state");
}

const model = {
  get: (name) => values[name],
  on: (name, call) => listeners.addEventListener(name, (event) => call(event.detail)),
  off() {},
  send(message) {
    // Another tab may have labelled meanwhile.
    kept = { ...((canKeep && storage.read()) || kept), place: kept.place };
    if (message.do !== "note") note(message);
    ACTIONS[message.do](message);
    canKeep = storage.write(kept);
    show();
    emit("msg:custom", { ticket: message.ticket, problem: "" });
  },
};

kept = storage.read() ?? kept;
kept.place = Math.min(kept.place ?? nextOpen(-1), traces.length);
canKeep = storage.write(kept);
show();
render({ model, el: document.body, offline: true });
addEventListener("beforeunload", (event) => !canKeep && unsaved() && event.preventDefault());
