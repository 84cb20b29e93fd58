"""The widget's page in a browser, wired straight to its Python side."""

import json

HOST = """async ([source, state]) => {
  const widget = (await import(URL.createObjectURL(new Blob([source], {type: "text/javascript"})))).default;
  let changed;
  const model = {
    get: () => state, on: (_, call) => (changed = call),
    send: async (said) => { state = JSON.parse(await window.kernel(said)); changed(); },
  };
  widget.render({model, el: document.body});
}"""


def test_keys_accept_edit_reject_and_undo(lab, make_suite, chromium):
    questions = [{"question": text, "written_by": "model"} for text in ("<b>One</b>?", "Two?", "Three?")]
    make_suite("", questions)
    widget = lab.design("shop").review()

    def kernel(said):
        widget._handle_custom_msg(said, [])
        return json.dumps(widget.state)

    page = chromium.new_page()
    page.expose_function("kernel", kernel)
    page.evaluate(HOST, [widget._esm, json.loads(json.dumps(widget.state))])
    assert page.input_value("textarea") == "<b>One</b>?" and "model-written" in page.inner_text(".card")

    def press(key, then):
        page.keyboard.press(key)
        page.get_by_text(then).wait_for()

    page.focus(".grid-review")
    press("a", "1 of 3 reviewed")
    page.keyboard.press("e")
    page.fill("textarea", " ")
    press("Control+Enter", "Not saved")
    page.fill("textarea", "")
    page.keyboard.type("a rare one")
    press("Control+Enter", "2 of 3 reviewed")
    press("r", "No questions are left")
    assert lab.design("shop").table.status.tolist() == ["accepted", "edited", "rejected"]
    press("u", "2 of 3 reviewed")
    assert lab.design("shop").table.question.tolist()[1] == "a rare one" and page.inner_text("h3") == "s2"
