function render(context) {
  const { model } = context;
  const state = () => model.get("state");
  const send = (action, values) => (view) => view.send(action, values);

  // Up and down go through the bars or the heat map when one has the focus, and otherwise through the traces.
  const move = (by) => (view, event) => {
    const group = event.target.closest(".bars, .heat");
    if (!group) return (event.repeat && view.busy()) || view.send("move", { by });
    const buttons = [...group.querySelectorAll("button:enabled")];
    buttons[buttons.indexOf(event.target) + by]?.focus();
  };
  const toggleFocus = (selector) => (view, event) =>
    event.target.closest(selector) ? view.focus() : view.find(`${selector} button:enabled`)?.focus();

  const view = mount(context, {
    name: "tide-explorer",
    label: "Trace explorer",
    html: `
      <div class="bar">
        <div data-pane="head"></div>
        <div class="line">
          <label class="search"><input type="search" placeholder="Search the text" aria-label="Search"><kbd>/</kbd></label>
          <div class="chips" data-pane="chips"></div>
        </div>
      </div>
      <div class="body">
        <div class="bars" data-pane="bars"></div>
        <div class="heat" data-pane="heat"></div>
        <div class="rows" data-pane="rows"></div>
        <div class="reading" data-pane="reading"></div>
      </div>
      <div class="desk controls">
        <span class="last quiet">
          <span class="awake"><kbd>↑</kbd> <kbd>↓</kbd> traces &ensp;<kbd>Space</kbd> scroll &ensp;<kbd>F</kbd> filters &ensp;<kbd>M</kbd> map cells</span>
          <span class="asleep">Click here to use the keys</span>
        </span>
        <button class="key plain" data-do="t">Tools <kbd>T</kbd></button>
        <button class="key plain" data-do="pin">Pin to compare <kbd>C</kbd></button>
        <button class="key plain" data-do="heat">Heat map <kbd>H</kbd></button>
        <button class="key plain" data-do="z">Full screen <kbd>Z</kbd></button>
      </div>`,
    keys: {
      ArrowDown: move(1),
      ArrowRight: move(1),
      j: move(1),
      ArrowUp: move(-1),
      ArrowLeft: move(-1),
      k: move(-1),
      "/": (view) => view.find("input").select(),
      f: toggleFocus(".bars"),
      m: toggleFocus(".heat"),
      x: send("clear"),
      c: send("pin"),
      h: send("heat"),
    },
    actions: {
      pick: (view, { facet, value }) => view.send("pick", { facet, value }),
      cell: (view, { facet, value }) => view.send("cell", { row: facet, column: value }),
      open: (view, { place }) => view.send("open", { place: Number(place) }),
      clear: send("clear"),
      pin: send("pin"),
      heat: send("heat"),
    },
    shown(_, pane) {
      const row = pane.querySelector('.row[aria-current="true"]');
      if (!row) return;
      const lowest = row.offsetTop + row.offsetHeight + 30 - pane.clientHeight;
      pane.scrollTop = Math.min(Math.max(pane.scrollTop, lowest), row.offsetTop - 30);
    },
  });

  const input = view.find("input");
  let typing;
  let closed = false;
  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => view.send("search", { text: input.value }).then(() => (typing = null)), 250);
  });
  view.root.addEventListener("change", ({ target }) => {
    if (target.dataset.axis) view.send("axis", { axis: Number(target.dataset.axis), facet: target.value });
  });
  const showState = () => {
    if (!typing && document.activeElement !== input) input.value = state().text;
    view.root.classList.toggle("pinned", state().pinned);
    view.find('[data-do="pin"]').setAttribute("aria-pressed", state().pinned);
  };
  view.listen("change:state", showState);
  showState();

  // Asks for the rest of the checks, a little at a time. It rests while a button or a menu is in use.
  (async () => {
    while (!closed && state().checking) {
      await new Promise((resolve) => setTimeout(resolve, 30));
      if (!view.find(":active, select:focus") && !view.busy() && !(await view.send("check"))) break;
    }
  })();

  return () => {
    closed = true;
    view.close();
  };
}

export default { render: onceReady(render) };
