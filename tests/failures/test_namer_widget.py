import pytest
from playwright.sync_api import expect

from tests.failures.noted import first_round
from tests.labelled import do
from tests.widget_host import host, press, state_of


def test_typing_on_after_a_refused_name_runs_no_command(lab, chromium):
    do(namer := lab.name_failures(first_round(lab)), "propose")
    names = [kind.name for kind in namer.types]
    page = host(chromium.new_page(), namer)
    press(page, "r")
    page.keyboard.type(names[1])
    press(page, "Tab")
    expect(page.locator(".problem")).to_contain_text("already a type")
    page.keyboard.type("adds a sum, and drops it")
    press(page, "Tab")
    assert [kind.name for kind in namer.types] == names and page.input_value("[name=name]") == names[0]
    assert namer.types[0].definition.endswith("adds a sum, and drops it")


@pytest.mark.parametrize("verb", ["label", "explore", "name_failures"])
def test_a_widget_that_is_drawn_before_its_state_comes_fills_in(lab, chromium, verb):
    widget = getattr(lab, verb)(first_round(lab))
    page = host(chromium.new_page(), widget, first={"state": {}})
    page.evaluate("(state) => update(state)", state_of(widget))
    expect(page.locator(".reading")).to_contain_text("Question")
