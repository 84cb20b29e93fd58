function render(context) {
  const { model } = context;
  const drafts = new Map(); // notes on traces that have no label yet
  const state = () => model.get("state");
  const note = (view) => view.find("textarea");

  // A key pressed before the next trace shows is dropped: nothing is labelled unseen.
  const act = (view, action, values) =>
    !view.busy() && view.send(action, { place: state().place, note: note(view).value, ...values });
  const give = (verdict) => (view, event) => {
    if (!event?.repeat && !state().done) act(view, "give", { verdict });
  };
  const move = (by) => (view) => act(view, "go", { to: state().place + by });
  const undo = (view, event) => !event?.repeat && act(view, "undo");
  const answers = Object.fromEntries(state().answers.map(([key, verdict]) => [key, give(verdict)]));

  const view = mount(context, {
    name: "tide-labeller",
    label: "Labeller",
    html: `
      <div class="bar" data-pane="head"></div>
      <div class="reading" data-pane="reading"></div>
      <div class="desk">
        <label class="note-box"><textarea rows="2" aria-label="Note"></textarea><kbd>Enter</kbd></label>
        <div class="controls" data-pane="controls"></div>
      </div>`,
    keys: {
      ...answers,
      Enter: (view) => note(view).focus(),
      ArrowRight: move(1),
      j: move(1),
      ArrowLeft: move(-1),
      k: move(-1),
      ArrowDown: (view) => view.scroll(0.2),
      ArrowUp: (view) => view.scroll(-0.2),
      u: undo,
    },
    actions: {
      give: (view, { verdict }) => give(verdict)(view),
      move: (view, { by }) => move(Number(by))(view),
      go: (view, { to }) => act(view, "go", { to: Number(to) }),
      undo,
    },
  });

  const box = note(view);
  const showNote = () => {
    const { place, verdict, done, prompt } = state();
    if (verdict) drafts.delete(place);
    if (box.dataset.place !== String(place) || document.activeElement !== box) {
      box.value = drafts.get(place) ?? state().note;
    }
    Object.assign(box, { disabled: done, placeholder: done ? "" : prompt });
    box.dataset.place = place;
  };
  box.addEventListener("input", () => drafts.set(state().place, box.value));
  box.addEventListener("blur", (event) => {
    // A button's own message carries the note.
    if (state().verdict && box.value !== state().note && !event.relatedTarget?.matches("[data-do]")) {
      act(view, "go", { to: state().place });
    }
  });
  view.listen("change:state", showNote);
  showNote();
  return view.close;
}

export default { render: onceReady(render) };
