// Shared by the widgets. All HTML comes from Python's templates, escaped there.

const KERNEL_TIMEOUT = 3000; // milliseconds before saying that the kernel has not answered

const isTyping = (node) => node?.matches?.("input, textarea, select") || node?.isContentEditable;

// A widget can be drawn before its state has come, so it waits for that.
const onceReady = (render) => (context) => {
  let close;
  const start = () => {
    if (!Object.keys(context.model.get("state") ?? {}).length) return false;
    close = render(context);
    return true;
  };
  const later = () => close || start();
  if (!start()) context.model.on("change:state", later);
  return () => close?.();
};

// Keeps the plain keys from JupyterLab, and leaves it Ctrl+S, Shift+Enter and the like. Returns how to stop.
function shareKeys(root, isOwn = () => false) {
  const route = (event) => {
    const held = event.ctrlKey || event.metaKey || event.altKey;
    const runsCell = event.key === "Enter" && event.shiftKey && !event.target.matches?.("textarea");
    const editing = isTyping(event.target) && event.key.toLowerCase() !== "s" && !runsCell;
    root.toggleAttribute("data-lm-suppress-shortcuts", !(held || runsCell) || editing || isOwn(event));
  };
  addEventListener("keydown", route, true);
  return () => removeEventListener("keydown", route, true);
}

// A value that this browser keeps. `write` says whether it could, since a browser may forbid that.
const browserStore = (key) => ({
  read() {
    try {
      return JSON.parse(localStorage.getItem(key));
    } catch {
      return null;
    }
  },
  write(value) {
    try {
      return localStorage.setItem(key, JSON.stringify(value)) ?? true;
    } catch {
      return false;
    }
  },
});

// Text goes in as a text node or a field's value, never as markup.
function make(tag, { dataset = {}, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.dataset, dataset);
  node.append(...children.filter(Boolean));
  return node;
}

const KERNEL_LOST = "The kernel was restarted or cannot be reached, so nothing more can be saved. Run this cell again.";

function mount({ model, el }, { name, label, html, keys, actions, shown }) {
  const root = document.createElement("div");
  root.className = `tide tide-widget ${name} mathjax_ignore tex2jax_ignore`;
  root.tabIndex = 0;
  const stopSharing = shareKeys(root);
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", label);
  root.innerHTML = `${html}<div class="problem" role="alert"></div>`;
  el.append(root);

  const find = (selector) => root.querySelector(selector);
  const waiting = new Map();
  const listeners = [];
  const listen = (event, handler) => {
    model.on(event, handler);
    listeners.push([event, handler]);
  };
  let unfolded = false;

  const view = {
    root,
    find,
    focus: () => root.focus({ preventScroll: true }),
    busy: () => [...waiting.values()].some(({ background }) => !background),
    // Resolves, once the kernel has answered, to whether the action was carried out.
    // One in the background, such as saving a note, holds up no key.
    send(action, values = {}, background = false) {
      const ticket = Math.random();
      const late = "Waiting for the kernel. If it was restarted, run this cell again.";
      const timer = setTimeout(() => locked || (find(".problem").textContent = late), KERNEL_TIMEOUT);
      root.setAttribute("aria-busy", "true");
      return new Promise((resolve) => {
        waiting.set(ticket, { timer, resolve, background });
        model.send({ do: action, ticket, ...values });
      });
    },
    scroll(pages) {
      const reading = find(".reading");
      reading.scrollBy({ top: pages * reading.clientHeight });
    },
    fold(open = !unfolded) {
      unfolded = root.classList.toggle("unfolded", open);
      root.querySelectorAll(".reading details.call").forEach((call) => (call.open = open));
    },
  };

  listen("msg:custom", ({ ticket, problem }) => {
    const asked = waiting.get(ticket);
    if (!asked) return;
    waiting.delete(ticket);
    clearTimeout(asked.timer);
    root.setAttribute("aria-busy", waiting.size > 0);
    lock(false);
    if (problem || !asked.background) find(".problem").textContent = problem;
    asked.resolve(!problem);
  });

  // Nothing can be typed that could not be saved. A connection that comes back unlocks it.
  let locked = false;
  function lock(now) {
    if (now || locked) find(".problem").textContent = now ? KERNEL_LOST : "";
    locked = root.classList.toggle("locked", now);
    root.querySelectorAll("textarea, input").forEach((field) => (field.readOnly = now));
  }
  listen("comm_live_update", () => {
    lock(true);
    view.send("ping", {}, true).catch(() => {});
  });

  for (const pane of root.querySelectorAll("[data-pane]")) {
    const fill = () => {
      const held = pane.contains(document.activeElement) && document.activeElement;
      pane.innerHTML = model.get(pane.dataset.pane);
      if (held) {
        const same = (node) => JSON.stringify(node.dataset) === JSON.stringify(held.dataset);
        ([...pane.querySelectorAll("button[data-facet], select")].find(same) ?? root).focus({ preventScroll: true });
      }
      if (pane.matches(".reading")) {
        pane.scrollTop = 0;
        view.fold(unfolded);
      }
      shown?.(view, pane);
    };
    listen(`change:${pane.dataset.pane}`, fill);
    fill();
  }

  const common = {
    t: () => view.fold(),
    z: () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen?.()),
    " ": (_, event) => view.scroll(event.shiftKey ? -0.8 : 0.8),
    PageDown: () => view.scroll(0.8),
    PageUp: () => view.scroll(-0.8),
    Escape: () => (root.closest(".jp-Cell") ?? root).focus({ preventScroll: true }),
  };
  root.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (isTyping(event.target)) {
      if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey && !event.target.matches("select"))) {
        event.preventDefault();
        view.focus();
      }
      return;
    }
    if (event.key === "Enter" && event.shiftKey) return;
    if (["Enter", " "].includes(event.key) && event.target.matches("button, summary, a")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const handler = keys[key] ?? common[key];
    if (!handler) return;
    event.preventDefault();
    event.stopPropagation();
    handler(view, event);
  });

  root.addEventListener("click", (event) => {
    const button = event.target.closest("[data-do]");
    const check = event.target.closest("[data-points]");
    if (event.target.closest("a[href]")) event.target.closest("a").target = "_blank";
    if (event.detail && event.target.closest("button, summary")) view.focus(); // so the keys go on working
    if (button) (actions[button.dataset.do] ?? common[button.dataset.do])(view, button.dataset);
    if (check) {
      const turn = check.closest(".trace").querySelector(`[data-turn="${check.dataset.points}"]`);
      const reading = find(".reading");
      const top = (turn?.querySelector(".evidence") ?? turn)?.getBoundingClientRect().top;
      if (turn) reading.scrollBy({ top: top - reading.getBoundingClientRect().top - 60, behavior: "smooth" });
    }
  });

  // Takes the keys when it appears in sight, unless someone is typing elsewhere.
  const arrival = setTimeout(() => {
    const { top, bottom } = root.getBoundingClientRect();
    const elsewhere = isTyping(document.activeElement) || document.activeElement?.closest(".tide-widget");
    if (bottom > 0 && top < innerHeight && !elsewhere) view.focus();
  }, 100);

  view.listen = listen;
  view.close = () => {
    clearTimeout(arrival);
    stopSharing();
    listeners.forEach(([event, handler]) => model.off(event, handler));
  };
  return view;
}
