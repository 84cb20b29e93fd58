// The labeller, in a notebook and on the offline page. Its model is a kernel's or the page's own.

const MOST_STEPS = 60; // in the progress bar, each a button
const NOTE_PAUSE = 400; // milliseconds without a key, after which a note goes to the kernel
const VERDICTS = { p: "pass", f: "fail", d: "defer", "-": "" }; // by a trace's letter in state.steps

const count = ({ steps }, letter) => steps.split(letter).length - 1;
const keyButton = (text, key, className, dataset, more = {}) =>
  make("button", { className: `key ${className}`, dataset, ...more }, text, key && " ", key && make("kbd", {}, key));
const wordFor = ({ answers }, verdict) =>
  answers.find((answer) => answer.verdict === verdict && answer.level === null)?.word ?? verdict.replace(/./, (c) => c.toUpperCase());

function head(state) {
  const { steps, place, done } = state;
  const deferred = count(state, "d") ? `, ${count(state, "d")} deferred` : "";
  const bar = steps.length > MOST_STEPS
    ? Object.entries(VERDICTS).map(([letter, className]) => make("i", { className, style: `flex: ${count(state, letter)}` }))
    : [...steps].map((letter, to) => make("button", {
        tabIndex: -1, className: `${VERDICTS[letter]} ${to === place ? "here" : ""}`, dataset: { do: "go", to },
        title: `Trace ${to + 1}: ${wordFor(state, VERDICTS[letter]).toLowerCase() || "no label"}`,
      }));
  return [
    make("div", { className: "line" },
      make("b", { className: "ask" }, state.question),
      make("span", { className: "quiet who" }, `${state.ruling ? "Ruling" : "Labelling"} as ${state.labeller}${state.by === "model" ? ", a model" : ""}`),
      make("span", { className: "so-far", role: "status" },
        !done && make("b", {}, `Trace ${place + 1}`), !done && " · ", `${steps.length - count(state, "-")} of ${steps.length} done${deferred}`)),
    state.meaning && make("div", { className: "quiet meaning" }, state.meaning),
    make("div", { className: "steps" }, ...bar),
    state.notice && make("div", { className: "note" }, state.notice),
  ];
}

function ending(state, offline) {
  const [left, deferred] = [count(state, "-"), count(state, "d")];
  if (!state.steps) return [make("h1", {}, "Nothing to settle"), make("p", { className: "quiet" }, "People do not disagree about any of these traces.")];
  const jump = (letter, text) => state.steps.includes(letter) && keyButton(text, "", "", { do: "go", to: state.steps.indexOf(letter) });
  const closing = !offline ? `Every label is saved.${state.reveals ? " Step back to see what the grader and the checks said of each." : ""}`
    : state.unsaved ? "One thing is left: save your labels as a file, and send that file back." : "Send back the file that you saved.";
  return [
    make("h1", {}, left ? `${left} still to go` : deferred ? `Done, but for ${deferred} deferred` : "All done"),
    make("div", { className: "tiles" }, ...[..."pfd"].map((letter) =>
      make("div", { className: "tile" }, make("b", {}, `${count(state, letter)}`), make("span", {}, wordFor(state, VERDICTS[letter]))))),
    make("p", { className: offline ? "" : "quiet" }, closing),
    make("div", { className: "controls" },
      offline && keyButton("Save my labels", "S", "save due", { do: "save" }), jump("-", "Go to the first with no label"), jump("d", "Go to the first deferred")),
  ];
}

function controls(state, offline) {
  const answers = state.answers.map(({ key, verdict, word, level }, answer) =>
    keyButton(word, key === word ? "" : key.toUpperCase(), `answer ${verdict}`, { do: "give", answer },
      { disabled: state.done, ariaPressed: verdict === state.verdict && level === state.level }));
  const saveText = make("span", {}, "Save", make("span", { className: "roomy" }, state.unsaved ? ` file (${state.unsaved} new)` : " file"));
  return [
    make("div", { className: "answers" }, ...answers),
    make("span", { className: "last quiet" },
      make("span", { className: "awake" }, state.last), make("span", { className: "asleep" }, "Click here to use the keys")),
    make("div", { className: "others" },
      keyButton("Previous", "←", "plain", { do: "move", by: -1 }),
      keyButton("Next", "→", "plain", { do: "move", by: 1 }),
      keyButton("Tools", "T", "plain", { do: "t" }),
      keyButton("Policy", "O", "plain policy-key", { do: "policy" }),
      keyButton("Expected", "E", "plain expected-key", { do: "expected" }),
      keyButton("Undo", "U", "plain", { do: "undo" }),
      !offline && keyButton("Full screen", "Z", "plain", { do: "z" }),
      offline && keyButton(saveText, "S", `save ${state.unsaved ? "due" : ""}`, { do: "save" })),
  ];
}

function render(context) {
  const { model, offline = false } = context;
  const state = () => model.get("state");
  let typing = null; // the timer of a note that is not yet sent
  let sending = 0; // messages that carry the note, and have no answer yet

  async function send(action, values, background) {
    clearTimeout(typing);
    typing = null;
    sending += 1;
    const saved = await view.send(action, { place: Number(box.dataset.place), note: box.value, ...values }, background);
    sending -= 1;
    if (saved) showNote();
  }
  // A key pressed before the next trace shows is dropped: nothing is labelled unseen.
  const act = (action, values) => !view.busy() && send(action, values, false);
  const give = ({ verdict, level }) => (_, event) => !event?.repeat && !state().done && act("give", { verdict, level });
  const move = (by) => () => act("go", { to: state().place + by });
  const undo = (_, event) => !event?.repeat && act("undo");
  const save = () => offline && act("save");

  // Opens the policy, and on closing it goes back to where the reader was.
  let reached = 0;
  function policy() {
    const [fold, reading] = [view.find(".policy"), view.find(".reading")];
    if (!fold) return;
    if ((fold.open = !fold.open)) reached = reading.scrollTop;
    reading.scrollTop = fold.open ? 0 : reached;
  }
  // Goes up to what was expected, and from there back.
  function expected() {
    const [fold, reading] = [view.find(".reference"), view.find(".reading")];
    if (!fold) return;
    const there = fold.open && !reading.scrollTop && !view.find(".policy[open]");
    if (!there && !view.find(".policy[open]")) reached = reading.scrollTop;
    view.find(".policy")?.removeAttribute("open");
    fold.open = true;
    reading.scrollTop = there ? reached : 0;
  }

  const view = mount(context, {
    name: "tide-labeller",
    label: "Labeller",
    html: `
      <div class="layout">
        <div class="bar"></div>
        <div class="reading" data-pane="reading"></div>
        <div class="end"></div>
        <div class="desk">
          <label class="note-box"><textarea rows="2" aria-label="Note"></textarea><kbd>Enter</kbd></label>
          <div class="controls"></div>
        </div>
      </div>`,
    keys: {
      ...Object.fromEntries(state().answers.map((answer) => [answer.key, give(answer)])),
      Enter: () => box.focus(),
      ArrowRight: move(1),
      j: move(1),
      ArrowLeft: move(-1),
      k: move(-1),
      ArrowDown: (view) => view.scroll(0.2),
      ArrowUp: (view) => view.scroll(-0.2),
      u: undo,
      o: policy,
      e: expected,
      s: save,
    },
    actions: {
      give: (_, { answer }) => give(state().answers[answer])(),
      move: (_, { by }) => move(Number(by))(),
      go: (_, { to }) => act("go", { to: Number(to) }),
      undo,
      policy,
      expected,
      save,
    },
  });

  const box = view.find("textarea");
  function showNote() {
    const { place, done, ruling, note } = state();
    const inUse = typing || sending || document.activeElement === box;
    if (box.dataset.place !== String(place) || !inUse) box.value = note;
    const prompt = ruling ? "Why do you rule so?" : "What is the first thing that went wrong?";
    Object.assign(box, { disabled: done, placeholder: done ? "" : prompt });
    box.dataset.place = place;
  }
  function draw() {
    const parts = { ".bar": head(state()), ".end": state().done ? ending(state(), offline) : [], ".desk .controls": controls(state(), offline) };
    for (const [selector, nodes] of Object.entries(parts)) {
      const [part, fresh] = [view.find(selector), make("div", {}, ...nodes)];
      if (fresh.innerHTML === part.innerHTML) continue;
      if (part.contains(document.activeElement)) view.focus();
      part.replaceChildren(...fresh.childNodes);
    }
    view.root.classList.toggle("done", state().done);
    showNote();
  }
  box.addEventListener("input", () => {
    if (offline) return send("note", {}, true);
    clearTimeout(typing);
    typing = setTimeout(() => send("note", {}, true), NOTE_PAUSE);
  });
  // A button's own message carries the note.
  box.addEventListener("blur", ({ relatedTarget }) => {
    const carried = relatedTarget?.matches(".answer, [data-do=move], [data-do=go], [data-do=undo]");
    if (!offline && !carried && !state().done) send("note", { final: true }, true);
  });
  view.listen("change:state", draw);
  view.listen("change:reading", () => (reached = 0));
  draw();
  return view.close;
}

export default { render: onceReady(render) };
