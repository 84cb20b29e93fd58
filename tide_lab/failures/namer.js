const KEYS = [
  ["accept", "Accept", "A"],
  ["rename", "Rename", "R"],
  ["merge", "Merge", "M"],
  ["split", "Split", "S"],
  ["drop", "Remove", "D"],
  ["mark", "Mark", "X"],
  ["file", "File", "F"],
  ["propose", "Group new", "G"],
  ["undo", "Undo", "U"],
];

function render(context) {
  const state = () => context.model.get("state");
  const send = (action, values) => (view, event) => (action === "move" || !event?.repeat) && view.send(action, values);
  const edit = (name) => (view) => {
    if (!state().key) return;
    const field = view.find(`[name=${name}]`);
    field.focus();
    field.select?.();
  };
  const actions = {
    ...Object.fromEntries(KEYS.map(([action]) => [action, send(action)])),
    rename: edit("name"),
    merge: (view) => (state().key ? pick("merge") : view.send("merge", { key: "" })),
    file: () => pick("file"),
    type: (view, { key }) => view.send("type", { key }),
    move: (view, { to }) => view.send("move", { to: Number(to) }),
  };
  const fixes = [...state().layers.map((layer) => [layer, layer]), ["product", "product question"]];

  const view = mount(context, {
    name: "tide-namer",
    label: "Failure types",
    html: `
      <div class="bar" data-pane="head"></div>
      <div class="body">
        <div class="kinds" data-pane="kinds"></div>
        <div class="about">
          <div class="loose"><b class="ask">New</b><p class="quiet">These fit no known type. <kbd>G</kbd> groups those whose notes
            read alike, and <kbd>F</kbd> files one under a type, or starts a type with it.</p></div>
          <div class="form">
            <input name="name" class="ask" aria-label="Name" autocomplete="off">
            <label class="note-box"><textarea name="definition" rows="2" aria-label="Definition"
              placeholder="Define it, so that someone could answer yes or no."></textarea><kbd>E</kbd></label>
            <div class="line">
              <label>Starts in <select name="layer"></select></label>
              <span role="group" aria-label="Fix">Fix in ${fixes
                .map(([value, text]) => `<label class="tick"><input type="checkbox" name="fix" value="${value}">${text}</label>`)
                .join("")}</span>
              <label>Proof <select name="proof"></select></label>
              <label>Watched by <select name="watcher"></select></label>
            </div>
          </div>
        </div>
        <div class="rows" data-pane="rows"></div>
        <div class="reading" data-pane="reading"></div>
        <div class="picker" hidden><b></b><input aria-label="Type" autocomplete="off"><div role="listbox"></div></div>
      </div>
      <div class="desk controls">
        ${KEYS.map(([action, text, key]) => `<button class="key plain" data-do="${action}">${text} <kbd>${key}</kbd></button>`).join("")}
        <button class="key plain" data-do="z">Full screen <kbd>Z</kbd></button>
        <span class="quiet steer">Type <kbd>←</kbd> <kbd>→</kbd> Failure <kbd>↑</kbd> <kbd>↓</kbd></span>
        <span class="last quiet" role="status" data-pane="last"></span>
      </div>`,
    keys: {
      ...Object.fromEntries(KEYS.map(([action, , key]) => [key.toLowerCase(), actions[action]])),
      e: edit("definition"),
      l: edit("layer"),
      ArrowDown: send("move", { by: 1 }),
      j: send("move", { by: 1 }),
      ArrowUp: send("move", { by: -1 }),
      k: send("move", { by: -1 }),
      ArrowRight: (view) => view.send("type", { by: 1 }),
      ArrowLeft: (view) => view.send("type", { by: -1 }),
    },
    actions,
    shown(_, pane) {
      const row = pane.querySelector("[aria-current=true]");
      if (row) pane.scrollTop = Math.max(row.offsetTop + row.offsetHeight - pane.clientHeight, Math.min(pane.scrollTop, row.offsetTop));
    },
  });

  // The form stays in place while the kernel answers, so that Tab goes from field to field.
  const form = view.find(".form");
  const showForm = () => {
    const { key, type, layers, watchers } = state();
    view.root.classList.toggle("untyped", !key);
    const choices = type && {
      layer: [["", "not known"], ...layers.map((layer) => [layer, layer])],
      proof: [["", !type.proof && type.proved ? `${type.proved}, by its fix` : "by its fix"], ["replay", "replay"], ["live", "live"]],
      watcher: watchers.map((watcher) => [watcher, watcher.replace(":", ": ")]),
    };
    for (const field of type ? form.querySelectorAll("[name]") : []) {
      if (field === document.activeElement && form.dataset.key === key && (field.type !== "checkbox" || view.busy())) continue;
      if (choices[field.name]) field.replaceChildren(...choices[field.name].map(([value, text]) => new Option(text, value)));
      if (field.type === "checkbox") field.checked = type.fix.includes(field.value);
      else field.value = type[field.name] ?? "";
    }
    form.dataset.key = key;
  };
  form.addEventListener("change", async ({ target }) => {
    const ticked = [...form.querySelectorAll("[name=fix]:checked")].map((box) => box.value);
    const value = target.name === "fix" ? ticked : target.value;
    // The focus stays where the person put it: on the widget itself, what they type next would run as commands.
    const saved = await view.send("describe", { key: form.dataset.key, field: target.name, value });
    if (!saved && target.matches("select")) target.value = state().type?.[target.name] ?? "";
    if (!view.busy()) showForm();
  });
  form.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && target.matches("[name=name], textarea")) target.value = state().type[target.name];
  });
  view.listen("change:state", () => form.dataset.key !== state().key || !form.contains(document.activeElement) ? showForm() : null);
  showForm();

  const picker = view.find(".picker");
  const [title, box, list] = picker.children;
  let action, options, at;
  function pick(wanted) {
    action = wanted;
    const what = state().marked ? `the ${state().marked} marked` : "this failure";
    title.textContent = action === "merge" ? `Merge “${state().type.name}” into` : `File ${what} under`;
    Object.assign(box, { value: "", placeholder: action === "merge" ? "Find a type" : "Find a type, or name a new one" });
    picker.hidden = false;
    box.focus();
    showOptions(0);
  }
  function showOptions(place) {
    const typed = box.value.trim();
    const words = typed.toLowerCase().split(/\s+/);
    const known = state().types.filter(([key]) => action === "file" || key !== state().key);
    options = [...known, ...(action === "file" ? [[null, "New: of no known type"]] : [])]
      .filter(([, name]) => words.every((word) => name.toLowerCase().includes(word)))
      .map(([key, name]) => [name, { key }]);
    if (action === "file" && typed && !known.some(([, name]) => name.toLowerCase() === typed.toLowerCase())) {
      options.push([`Start the type “${typed}”`, { name: typed }]);
    }
    at = (place + options.length) % options.length;
    list.replaceChildren(
      ...options.map(([text], n) => {
        const row = Object.assign(document.createElement("div"), { textContent: text, role: "option", ariaSelected: n === at });
        row.addEventListener("mousedown", (event) => (event.preventDefault(), choose(n)));
        return row;
      }),
    );
    list.scrollTop = (list.children[at]?.offsetTop ?? 0) - list.clientHeight / 2;
  }
  function choose(place) {
    if (options[place]) view.send(action, options[place][1]);
    view.focus();
  }
  box.addEventListener("input", () => showOptions(0));
  box.addEventListener("blur", () => (picker.hidden = true));
  box.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter") choose(at);
    if (!["ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    showOptions(at + (event.key === "ArrowDown" ? 1 : -1));
  });
  return view.close;
}

export default { render: onceReady(render) };
