"""The widgets and their notebooks, in a real JupyterLab."""

from playwright.sync_api import expect

import tide_lab as tl
from tests.failures.noted import NOTES, by_scenario, first_round
from tests.labelled import CRITIQUE, MODEL, RUN, store, trace
from tests.widget_host import colour

TEXT = "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> a $90 dinner with $84 left"
expect.set_options(timeout=30_000)


def test_ten_traces_are_labelled_by_keyboard_and_survive_a_restart(lab, jupyter):
    drawn = lab.draw(store(lab), 12, name="spring")
    notebook = jupyter.open(lab, "lab.label('spring', labeller='ana')")
    page, widget = notebook.page, notebook.page.locator(".tide-labeller")
    expect(widget).to_be_focused()
    assert [secret for secret in (RUN, MODEL, CRITIQUE) if secret in page.content()] == []

    notebook.press("Enter")
    page.keyboard.type("pad the fund, j/k")
    notebook.press("Enter", "ArrowRight", "ArrowLeft")
    assert lab.labels().empty
    notebook.press("f", "d", "u", "a", "b", *"ppfpdpfpp")
    verdicts = ["fail", "pass", "pass", "fail", "pass", "defer", "pass", "fail", "pass", "pass"]
    labels = lab.labels().set_index("hash").loc[[item.hash for item in drawn.items[:10]]]
    assert list(labels.verdict) == verdicts and list(labels.note) == ["pad the fund, j/k", *[""] * 9]
    assert page.locator(".jp-Cell").count() == 3

    notebook.restart()
    notebook.run_all()
    expect(widget).to_contain_text("Trace 11 · 10 of 12 done, 1 deferred")
    expect(widget).to_be_focused()
    notebook.press("k", "Enter")
    page.keyboard.type("On reflection, fine")
    notebook.press("Escape")
    expect(widget).to_contain_text(CRITIQUE)
    assert "On reflection, fine" in list(lab.labels().note) and notebook.problems == []


def test_markup_and_dollars_show_as_text_and_a_busy_kernel_labels_nothing_unseen(lab, jupyter):
    store(lab, [trace(number, TEXT, dimensions={TEXT: f"{TEXT}{number}"}) for number in range(2)])
    cells = [
        f"lab.label({RUN!r}, question='rude')",
        f"lab.explore({RUN!r})",
        f"lab.runs[{RUN!r}].trace('s1')",
    ]
    notebook = jupyter.open(lab, *cells)
    page = notebook.page
    expect(page.locator(".said.agent")).to_have_text([TEXT] * 3)
    assert page.locator(".tide :is(img, script, mjx-container)").count() == 0

    page.locator(".tide-labeller").focus()
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"void {kernel}.requestExecute({{code: 'import time; time.sleep(1)'}})")
    page.evaluate(
        "for (const key of 'yn') document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key}))"
    )
    expect(page.locator(".tide-labeller")).to_contain_text("Trace 1 saved as yes")
    assert notebook.evaluate("lab.labels()[['question', 'verdict']].values.tolist()") == [["rude", "fail"]]
    assert page.evaluate("window.ran") is None and notebook.problems == []


def test_failures_are_named_by_keyboard_and_survive_a_restart(lab, jupyter):
    first_round(lab)
    notebook = jupyter.open(lab, "lab.name_failures('one')")
    page, widget = notebook.page, notebook.page.locator(".tide-namer")
    expect(widget).to_be_focused()
    expect(widget.locator(".rows")).to_contain_text(NOTES["rude"][0])

    def write(key, text, *then):
        notebook.press(key)
        page.keyboard.type(text)
        notebook.press(*then)

    notebook.press("g")
    write("r", "Doubled sums", "Tab")
    page.keyboard.type("Adds a charge again")
    notebook.press("Tab", "t", "Tab", "Space", "Tab", "Space", "Escape", "a")
    write("r", "dropped", "Escape")
    write("r", "doubled sums", "Enter")
    expect(widget.locator(".problem")).to_contain_text("already a type")
    write("r", "Old <i>data</i>", "Enter", "a")
    write("m", "doub", "Enter")
    expect(widget.locator(".kinds .row")).to_have_count(2)
    notebook.press("u", "x", "x", "s")
    write("r", "Holds", "Enter")
    write("f", "Mocking", "Enter")
    expected = ["Mocking", "Holds", "Doubled sums", "Old <i>data</i>", "Old <i>data</i>", None]
    assert list(by_scenario(lab, "one").values()) == expected
    doubled = next(kind for kind in lab.failure_types("one").types if kind.name == "Doubled sums")
    assert (doubled.definition, doubled.layer, doubled.fix) == (
        "Adds a charge again",
        "tool",
        ["prompt", "tool"],
    )

    notebook.restart()
    notebook.run_all()
    expect(widget.locator(".kinds")).to_contain_text("Old <i>data</i>")
    assert page.locator(".jp-Cell").count() == 3 and notebook.problems == []


def test_the_explorer_opens_tau_bench(lab, jupyter, shared):
    lab.import_traces(shared / "traces/tau-bench/gpt-4o-airline.json", name="tau")
    notebook = jupyter.open(lab, "explorer = lab.explore('tau'); explorer")
    page, widget = notebook.page, notebook.page.locator(".tide-explorer")
    expect(widget).to_contain_text("84 of 200 passed")
    expect(widget).not_to_contain_text("so far…")
    widget.focus()
    notebook.press("f", "Enter", "f")
    expect(widget).to_contain_text("116 of 200 traces")
    notebook.press("/")
    page.keyboard.type("transfer_to_human_agents")
    run = lab.runs["tau"]
    expected = [
        [own.scenario, own.repeat]
        for own in run.traces()
        if own.reward.point == 0
        and "transfer_to_human_agents" in [call.name for call in (*own.tool_calls, *(own.calls or ()))]
    ]
    expect(widget).to_contain_text(f"{len(expected)} of 200 traces")
    assert notebook.evaluate("explorer.selection[['scenario', 'repeat']].values.tolist()") == expected
    notebook.press("Enter", "c", "j", "t")
    expect(widget.locator(".trace")).to_have_count(2)
    assert widget.locator(".changed").count() and widget.locator("details.call[open] table").count()
    assert notebook.problems == []


def test_both_notebooks_run_on_the_sample(jupyter):
    lab = tl.Lab(jupyter.root / "tour")
    lab.init()
    tour = jupyter.open_file(lab.path / "notebooks/explore_failures.ipynb")
    assert tour.page.locator(".vega-embed svg.marks").bounding_box()["width"] > 500
    cell = tour.page.locator(".cells button:enabled").first
    total = int(cell.inner_text().partition("/")[2])
    cell.click()
    expect(tour.page.locator(".chips .count b")).to_have_text(str(total))
    assert tour.evaluate("len(explorer.selection)") == total and tour.problems == []
    assert tour.page.locator(".tide-explorer .row .opening").first.bounding_box()["width"] > 150

    tour.theme("Dark")
    assert min(colour(tour.page.locator(".role-title-text text").first, "fill")) > 200
    tour.page.locator(".tide-explorer").focus()
    dirty = "jupyterapp.shell.currentWidget.context.model.dirty"
    assert tour.page.evaluate(dirty)
    tour.page.keyboard.press("Control+s")
    tour.page.wait_for_function(f"!{dirty}")
    active = "jupyterapp.shell.currentWidget.content.activeCellIndex"
    before = tour.page.evaluate(active)
    tour.page.keyboard.press("Shift+Enter")
    tour.page.wait_for_function(f"{active} === {before + 1}")

    labelling = jupyter.open_file(lab.path / "notebooks/label.ipynb")
    labelling.page.get_by_role("button", name="Fail F").click()
    expect(labelling.page.locator(".tide-labeller")).to_contain_text("1 of 20 done")
    assert labelling.evaluate("list(labelling.labels.verdict)") == ["fail"] and labelling.problems == []
