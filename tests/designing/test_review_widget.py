import pytest
from playwright.sync_api import expect

import tide_lab as tl
from tests.reporting.in_process import no_kernel, text_of
from tests.widget_host import host, press

pytestmark = pytest.mark.slow

AGENT = """
    @tl.tool
    def find_order(): return 1
    def agent(messages): return "Fine."
"""


@pytest.fixture
def shop(make_suite):
    make_suite(
        AGENT, [{"question": text, "written_by": "model"} for text in ("<b>One</b>?", "Two?", "Three?")]
    )


def write(page, text):
    press(page, "e")
    page.fill("textarea", text)
    press(page, "Control+Enter")


def test_keys_accept_edit_reject_and_undo(lab, shop, chromium):
    page = host(chromium.new_page(), lab.design("shop").review())
    assert page.input_value("textarea") == "<b>One</b>?" and "model-written" in page.inner_text(".card")
    press(page, "a")
    write(page, " ")
    assert "Not saved" in page.inner_text(".note")
    page.fill("textarea", "")
    page.keyboard.type("a rare one")
    press(page, "Control+Enter", "r")
    assert lab.design("shop").table.status.tolist() == ["accepted", "edited", "rejected"]
    press(page, "u")
    assert lab.design("shop").table.question.tolist()[1] == "a rare one" and page.inner_text("h3") == "s2"


def test_undo_takes_back_the_last_decision_and_keeps_what_was_written(lab, shop, chromium):
    page = host(chromium.new_page(), lab.design("shop").review())
    write(page, "My own first")
    write(page, "My own second")
    page.select_option("[aria-label=Show]", index=4)
    assert page.inner_text("h3") == "s0"
    press(page, "u")
    assert lab.design("shop").table.status.tolist() == ["edited", "not reviewed", "not reviewed"]
    assert (page.inner_text("h3"), page.input_value("textarea")) == ("s1", "My own second")

    lab.design("shop").reject("s0")
    press(host(chromium.new_page(), lab.design("shop").review()), "u")
    assert lab.design("shop").table.loc[0, ["question", "status"]].tolist() == ["My own first", "edited"]


def test_after_a_restart_the_card_takes_no_edits_and_gives_back_the_unsaved(lab, shop, jupyter):
    notebook = jupyter.open(lab, "lab.design('shop').review()")
    page, box = notebook.page, notebook.page.locator(".grid-review textarea")
    box.fill("Half written")
    page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    expect(page.locator(".grid-review .note")).to_contain_text("Run this cell again", timeout=30_000)
    expect(box).not_to_be_editable()
    notebook.wait_for_kernel()
    notebook.run_all()
    expect(box).to_be_editable(timeout=30_000)
    box.press("Control+Enter")
    expect(page.locator(".grid-review")).to_contain_text("1 of 3 reviewed", timeout=30_000)
    assert lab.design("shop").table.question[0] == "Half written"


def test_a_tool_that_the_agent_lacks_is_refused(lab, shop):
    design = lab.design("shop")
    with pytest.raises(tl.TideError, match="no tool 'find_ordr'; did you mean 'find_order'"):
        design.accept("s0", tools=["find_order|find_ordr"])
    design.accept("s0", tools=["find_order"])
    assert design.table.tools[0] == "find_order"


def test_the_notebook_ends_by_running_what_was_accepted_once(lab, shop):
    lab.design("shop").reject("s1")
    with no_kernel():
        pages = [text_of(lab.report("scenario_design", suite="shop")) for _ in range(2)]
    (run,) = lab.runs.values()
    assert list(run.table.scenario) == ["s0", "s2"] and all(
        f'lab.explore("{run.name}")' in page for page in pages
    )
