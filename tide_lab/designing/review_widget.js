const FILTERS = {
  "Not reviewed": (question) => question.status === "not reviewed",
  Drafts: (question) => question.draft,
  Accepted: (question) => ["accepted", "edited"].includes(question.status),
  Rejected: (question) => question.status === "rejected",
  All: () => true,
};

function render({ model, el }) {
  const root = make("div", { className: "tide grid-review mathjax_ignore", tabIndex: 0 });
  const stopSharing = shareKeys(root, (event) => event.key === "Enter" && event.ctrlKey && isTyping(event.target));
  el.append(root);
  const state = () => model.get("state");
  // Edits by id that are not yet accepted. The browser keeps them through a restart or a reload.
  const storage = browserStore(`tide-lab review ${state().suite}`);
  const unsaved = new Map(storage.read() ?? []);
  const remember = () => storage.write([...unsaved]);
  let filter = "Not reviewed", current = null, sent = null, problem = "", lost = false;

  // Drafts come first, since they wait on a decision before they can run.
  const listed = () => state().questions.filter((q) => FILTERS[filter](q) || q.id === current).sort((a, b) => b.draft - a.draft);
  const shown = () => listed().find((q) => q.id === current);

  function editsOf(question) {
    const fresh = { turns: [...question.turns], tools: question.tools.join(", "), tags: {} };
    return unsaved.get(question.id) ?? fresh;
  }

  function neighbour(step) {
    const ids = listed().map((q) => q.id);
    return ids[(ids.indexOf(current) + step + ids.length) % ids.length];
  }

  function go(id) {
    [current, problem] = [id, ""];
    draw();
    root.focus({ preventScroll: true });
  }

  function decide(action) {
    const question = shown();
    if (sent || (!question && action !== "undo")) return;
    const own = (sent = { action, id: question?.id, ticket: Math.random() });
    const edits = action === "accept" ? editsOf(question) : null;
    const tools = edits?.tools.split(",").map((tool) => tool.trim()).filter(Boolean);
    root.querySelector(".saving").textContent = "Saving…";
    setTimeout(() => {
      if (sent === own) root.querySelector(".saving").textContent = "Waiting for the kernel. If it was restarted, run this cell again.";
    }, KERNEL_TIMEOUT);
    model.send({ ...edits, tools, ...sent });
  }

  // The card is locked until the kernel shows that it is still there.
  function checkKernel() {
    [lost, sent] = [true, null];
    draw();
    try {
      model.send({ action: "ping", ticket: Math.random() });
    } catch {} // it is gone
  }

  function answered() {
    const answer = state().answer;
    lost = false;
    if (!sent || answer?.ticket !== sent.ticket) return draw();
    const { action, id } = sent;
    sent = null;
    if ((problem = answer.problem)) return draw();
    if (action === "undo") return restore(answer.undone);
    if (action === "accept") unsaved.delete(id);
    remember();
    go(current !== id ? current : neighbour(1) === id ? null : neighbour(1));
  }

  // Shows the question whose decision was undone. What was written with that decision is back in its fields.
  function restore({ scenario, turns, tools, dimensions }) {
    const fresh = editsOf(state().questions.find((question) => question.id === scenario));
    const known = state().dimensions.map(({ name }) => name);
    const tags = Object.fromEntries(Object.entries(dimensions ?? {}).filter(([name]) => known.includes(name)));
    if (turns || tools || dimensions) unsaved.set(scenario, { turns: turns ?? fresh.turns, tools: tools?.join(", ") ?? fresh.tools, tags });
    remember();
    go(scenario);
  }

  function button(text, key, onclick, className = "") {
    return make("button", { onclick, className, disabled: lost }, text, key && make("kbd", {}, key));
  }

  function card(question) {
    const edits = editsOf(question);
    const keep = (change) => (event) => {
      change(event.target.value);
      unsaved.set(question.id, edits);
      remember();
      root.querySelector("button.accept").firstChild.textContent = "Save and accept";
    };
    const turns = edits.turns.map((turn, n) =>
      make("textarea", {
        value: turn, rows: Math.ceil((turn.length + 1) / 90), ariaLabel: `Message ${n + 1}`,
        readOnly: lost, oninput: keep((text) => (edits.turns[n] = text)),
      }));
    const more = button("Add a message", "", () => {
      edits.turns.push("");
      unsaved.set(question.id, edits);
      remember();
      draw();
      [...root.querySelectorAll("textarea")].at(-1).focus();
    }, "more");
    const tags = state().dimensions.flatMap(({ name, values }) => {
      const value = edits.tags[name] ?? question.dimensions[name] ?? "";
      const meanings = new Map(values);
      const meaning = make("span", { className: "quiet" }, meanings.get(value));
      const options = [...new Set([...meanings.keys(), value])].map((v) => make("option", { value: v, selected: v === value }, v));
      const onchange = keep((chosen) => ([edits.tags[name], meaning.textContent] = [chosen, meanings.get(chosen) ?? ""]));
      return [make("span", { className: "quiet" }, name.replaceAll("_", " ")), make("select", { onchange, ariaLabel: name, disabled: lost }, ...options), meaning];
    });
    const tone = { accepted: "good", edited: "good", rejected: "bad" }[question.status] ?? "";
    const status = question.status === "not reviewed" ? "not yet reviewed" : question.status;
    return make("div", { className: "card" },
      make("div", { className: "row" },
        make("h3", {}, question.id),
        question.author && make("span", { className: "badge" }, question.author),
        make("span", { className: `badge ${tone}` }, status),
        make("span", { className: "quiet" }, question.runs ? "In the suite's runs" : "Not in the suite's runs")),
      ...turns, more,
      make("div", { className: "tags" }, ...tags,
        make("span", { className: "quiet" }, "tools"),
        make("input", { value: edits.tools, ariaLabel: "Tools", readOnly: lost, oninput: keep((text) => (edits.tools = text)) })));
  }

  function draw() {
    if (!shown()) current = listed()[0]?.id ?? null;
    const { questions, finding, gaps } = state();
    const question = shown();
    const done = questions.filter((q) => q.status !== "not reviewed").length;
    const filters = Object.entries(FILTERS).map(([name, test]) =>
      make("option", { value: name, selected: name === filter }, `${name} (${questions.filter(test).length})`));
    const named = gaps.slice(0, 4).join("; ") + (gaps.length > 4 ? `; and ${gaps.length - 4} more` : "");
    root.replaceChildren(...[
      make("div", { className: "row" },
        make("select", { ariaLabel: "Show", onchange: (event) => { filter = event.target.value; go(null); } }, ...filters),
        make("progress", { value: done, max: questions.length || 1 }),
        make("span", { className: "quiet" }, `${done} of ${questions.length} reviewed`),
        make("span", { className: "quiet saving", role: "status" })),
      question ? card(question) : make("p", { className: "card quiet" }, "No questions are left in this list."),
      (lost || problem) && make("p", { className: "note", role: "alert" }, lost ? `${KERNEL_LOST} Your edits are kept.` : problem),
      make("div", { className: "row" },
        question && button(unsaved.has(current) ? "Save and accept" : "Accept", "A", KEYS.a, "accept"),
        question && button("Edit", "E", KEYS.e),
        question && button("Reject", "R", KEYS.r),
        button("Undo", "U", KEYS.u),
        question && button("Back", "←", KEYS.ArrowLeft),
        question && button("Next", "→", KEYS.ArrowRight),
        question && make("span", { className: "quiet" }, "While typing, Ctrl+Enter accepts and Esc leaves the field.")),
      make("p", { className: "quiet coverage" }, finding, gaps.length > 0 && ` Missing: ${named}.`),
    ].filter(Boolean));
  }

  const KEYS = {
    a: () => decide("accept"),
    r: () => decide("reject"),
    u: () => decide("undo"),
    e: () => root.querySelector("textarea")?.focus(),
    ArrowLeft: () => go(neighbour(-1)),
    ArrowRight: () => go(neighbour(1)),
  };
  root.addEventListener("keydown", (event) => {
    const held = event.ctrlKey || event.metaKey;
    let act = held || event.altKey || event.repeat || lost ? null : KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
    if (event.target.matches("textarea, input, select")) {
      act = event.key === "Escape" ? () => root.focus() : held && event.key === "Enter" && !lost ? KEYS.a : null;
    }
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  });
  model.on("change:state", answered);
  model.on("comm_live_update", checkKernel);
  draw();
  return () => {
    stopSharing();
    model.off("change:state", answered);
    model.off("comm_live_update", checkKernel);
  };
}

export default { render: onceReady(render) };
