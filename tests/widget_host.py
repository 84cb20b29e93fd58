"""A widget's page in Chromium, wired straight to its Python side. It starts far sooner than JupyterLab."""

import json
import re
from pathlib import Path

_HOST = """async ([source, css, first, delay]) => {
  document.head.append(Object.assign(document.createElement("style"), {textContent: css}));
  const widget = (await import(URL.createObjectURL(new Blob([source], {type: "text/javascript"})))).default;
  const values = {}, listeners = [];
  let last = Promise.resolve();
  window.emit = (name, ...more) => [...listeners].forEach(([own, call]) => own === name && call(...more));
  window.update = (state) => {
    const changed = Object.keys(state).filter((key) => JSON.stringify(state[key]) !== JSON.stringify(values[key]));
    Object.assign(values, state);
    changed.forEach((key) => emit(`change:${key}`));
  };
  const model = {
    get: (key) => values[key],
    on: (name, call) => listeners.push([name, call]),
    off() {},
    send: (said) => (last = last.then(async () => {
      await new Promise((resolve) => setTimeout(resolve, delay));
      const [state, replies] = JSON.parse(await window.kernel(said));
      update(state);
      replies.forEach((reply) => emit("msg:custom", reply));
    })),
  };
  window.settled = () => last;
  update(first);
  widget.render({model, el: document.body});
}"""


def state_of(widget):
    return json.loads(json.dumps({key: value for key, value in widget.get_state().items() if key[0] != "_"}))


def host(page, widget, delay=0, first=None):
    """`delay` is the kernel's time to answer, in milliseconds. `first` is the state that the first drawing gets."""

    def kernel(said):
        widget.send = (replies := []).append
        widget._handle_custom_msg(said, [])
        return json.dumps([state_of(widget), replies])

    page.set_default_timeout(15_000)
    page.goto(Path(__file__).parent.as_uri())  # any local address will do, and storage needs one
    page.set_content("<body>")
    page.expose_function("kernel", kernel)
    page.evaluate(_HOST, [widget._esm, widget._css, state_of(widget) if first is None else first, delay])
    if first is None:
        page.focus(".tide")
    return page


def colour(node, style):
    """Red, green and blue, from 0 to 255."""
    value = node.evaluate("(node, style) => getComputedStyle(node)[style]", style)
    return [int(part) for part in re.findall(r"\d+", value)[:3]]


def press(page, *keys):
    """Each key, once the kernel has answered the one before."""
    for key in keys:
        page.keyboard.press(key)
        page.evaluate("settled()")
