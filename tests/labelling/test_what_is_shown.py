"""The policy, the reference and a scale, in the widget, the page and the sheet."""

import re

import pytest
from playwright.sync_api import expect

from tests.labelled import RUN, store, trace
from tests.labelling.test_sheets import fill
from tests.widget_host import host, press
from tide_lab import TideError

POLICY = "Never refund a basic fare. Ask before you write. Be brief."


def everywhere(lab, drawn, words):
    sheet = lab.label_sheet(drawn, lab.path / "a.csv", labeller="ana")
    page = lab.label_page(drawn, lab.path / "a.html", labeller="ana")
    return [
        words in text
        for text in (lab.label(drawn, labeller="ana").reading, sheet.read_text(), page.read_text())
    ]


@pytest.mark.parametrize(
    ("other", "shown"),
    [
        (None, True),
        (trace(1, "Another answer.", system=POLICY), True),
        (trace(1, system="A wholly new prompt."), False),
        (trace(2, system=f"{POLICY} Be kind."), False),
        (trace(2, system="You sell shoes.", scenario="s1"), True),  # another agent, whose ids are the same
    ],
)
def test_the_policy_is_shown_only_where_it_cannot_tell_runs_apart(lab, other, shown):
    drawn = lab.draw(store(lab, [trace(1, system=POLICY)]))
    if other:
        store(lab, [other], "other")
    assert everywhere(lab, drawn, "Never refund") == [shown] * 3


def test_what_the_scenario_expects_is_shown_blind(lab):
    assert (
        everywhere(lab, lab.draw(store(lab, [trace(1, expected="Eighty-four")])), "Eighty-four") == [True] * 3
    )


def test_the_expected_calls_are_a_key_away_from_the_end_of_a_long_trace(lab, chromium):
    calls = [{"name": "look", "optional": True}, {"name": "refund", "arguments": {"amount": 84}}]
    long = trace(
        1,
        "A line.\n\n" * 200,
        expected=["Eighty-four", "By Friday"],
        calls=calls,
        never=["delete"],
        system="",
    )
    page = host(chromium.new_page(), lab.label(store(lab, [long]), labeller="ana"))
    reference = page.locator(".reference")
    assert page.is_visible(".expected-key") and not page.is_visible(".policy-key")
    expect(reference).to_contain_text(
        re.compile(
            "Eighty-four.*By Friday.*look optional.*refund.*amount=84.*Never to be called.*delete", re.S
        )
    )
    page.locator(".reading").evaluate("(pane) => (pane.scrollTop = 3000)")
    press(page, "e")
    expect(reference.locator("li").first).to_be_in_viewport()
    press(page, "e")
    assert page.locator(".reading").evaluate("(pane) => pane.scrollTop") == 3000


def test_a_masked_line_is_not_taken_for_a_link_definition(lab):
    drawn = lab.draw(store(lab, [trace(1, "Paid by:\n\n- [ID_3]: $250\n- [ID_2]: $55")]))
    assert everywhere(lab, drawn, "[ID_3]: $250") == [True] * 3


def test_a_scale_is_labelled_by_digit_and_in_a_sheet(lab, make_suite, chromium):
    toml = '[judges.tone]\nbrief = "b.md"\nscale = {1 = "Rude", 2 = "Curt", 3 = "Kind"}\npass_mark = 2'
    make_suite("def agent(messages): return 'Fine.'", ["One?", "Two?"], toml, files={"b.md": "How kind?"})
    drawn = lab.draw(lab.run("shop", name=RUN))
    page = host(chromium.new_page(), lab.label(drawn, labeller="ana"))
    assert "2: Curt" in page.inner_text(".meaning")
    press(page, "1", "2")
    sheet = lab.label_sheet(drawn, lab.path / "ben.xlsx", labeller="ben")
    with pytest.raises(TideError, match="row 2: '4' is not on the scale"):
        lab.import_labels(fill(sheet, label=[4, 1]))
    lab.import_labels(fill(sheet, label=[3, 1]))
    found = lab.labels()[["verdict", "level"]].to_numpy().tolist()
    assert found == [["fail", 1], ["pass", 2], ["pass", 3], ["fail", 1]]
