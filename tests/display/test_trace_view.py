import json
import re
from html import unescape

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.labelled import CRITIQUE, do, store, trace
from tide_lab.display.marks import Mark, differences
from tide_lab.display.markup import markdown
from tide_lab.exchange.transcript import transcript
from tide_lab.records.trace import ModelCall, ToolCall, ToolUse, Turn


def body(shown):
    return shown._repr_html_().partition("</style>")[2]


def marked(html, kind):
    return [unescape(text) for text in re.findall(rf'<span class="[^"]*\b{kind}\b[^>]*>([^<]*)', html)]


@pytest.mark.parametrize(
    "text",
    [
        "1. **$90** a night\n2. $84",
        "| a | b |\n|---|---|\n| $9 | $90 |",
        "R&amp;D \\* costs $90 <b>",
        "[see](http://example.com/90) $90",
        "```\n$90\n```",
    ],
)
def test_a_mark_lands_on_its_text(text):
    at = text.index("$90")
    assert "".join(marked(markdown(text, [Mark(at, at + 3, "evidence")]), "evidence")) == "$90"


@pytest.mark.slow
@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from([*'a$9 \n\r*_`|-#>\\<&"\x0c\u2028', "1. ", "&lt;", "<b>", "[x](y)"])), st.data()
)
def test_marks_never_change_what_is_shown(pieces, data):
    text = "".join(pieces)
    ends = data.draw(st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, len(text))), max_size=3))
    html = markdown(text, [Mark(*sorted(pair), "changed", '"><b>') for pair in ends])
    assert re.sub(r"</?span[^>]*>", "", str(html)) == str(markdown(text))


def test_a_failed_check_points_at_its_evidence(lab):
    turns = [Turn(user="Hi", answer="Hello."), *trace(1, "You have $84, so **$977** is fine.").turns]
    html = body(store(lab, [trace(1, turns=turns)]).trace("s1"))
    assert "figure grounding, in turn 2" in html
    assert (marked(html, "evidence"), marked(html, "grounded")) == (["$977"], ["$84"])
    assert "$84 = balance.left" in html and html.index("Hello.") < html.index("Fails here")


def test_each_call_says_how_it_was_replayed_and_records_are_a_table(lab):
    steps = [
        ModelCall(tool_uses=[ToolUse(name="made_up")]),
        ToolCall(name="a", match="exact", output='[{"payee": "Gym", "due": 3}]'),
        ToolCall(name="b", match="approximate", arguments={"n": 1}, recorded_arguments={"n": "the other"}),
        ToolCall(name="c", match="off-script", error="not recorded"),
    ]
    html = body(store(lab, [trace(1, turns=[Turn(user="Hi", steps=steps, answer="Hello.")])]).trace("s1"))
    badges = ["off-script replay", "exact", "approximate", "off-script", "asked for, never ran"]
    assert marked(html, "badge")[1:] == badges
    assert "<th>payee</th><th>due</th>" in html and "the other" in html


def test_differences_are_marked_on_both_sides(lab):
    before = store(lab, [trace(1, "Yes, you have $84 left.")], "before").trace("s1")
    changed = trace(1, "No, you have $84 left. Wait a week.")
    changed.tool_calls[0].output["bank"] = "another"
    html = body(before.beside(store(lab, [changed], "after").trace("s1")))
    assert marked(html, "changed") == [
        "other output",
        "bank1x",
        "Yes,",
        "other output",
        "another",
        "No,",
        "Wait a week.",
    ]
    assert marked(body(before.beside(before)), "changed") == []


def test_long_texts_are_compared_by_the_line():
    text = "the same words\n" * 2000
    assert [mark[:2] for mark in differences(f"new line\n{text}", text)] == [(0, 8)]


def test_peoples_labels_lead_and_a_models_follow(lab):
    run = store(lab, [trace(1)])
    do(lab.label(run, labeller="bot", by_model=True), "give", verdict="pass", note="A model's note")
    html = body(run.trace("s1"))
    assert html.index(CRITIQUE) < html.index("model-labelled by bot") and marked(html, "badge")[0] == "✗ fail"
    do(lab.label(run, labeller="ana"), "give", verdict="pass", note="<b>Mine</b>")
    html = body(run.trace("s1"))
    assert marked(html, "badge")[:2] == ["✓ labelled pass", "judge: ✗ fail"]
    assert html.index("&lt;b&gt;Mine") < html.index(CRITIQUE)
    do(lab.label(run, labeller="ben"), "give", verdict="fail")
    assert marked(body(run.trace("s1")), "badge")[0] == "people disagree"


def searching(*prices, system="Be kind."):
    """Three searches, with words between them, as an import stores them."""
    steps, said = [], ["Let me look.", "Nothing there, so once more.", "And the last."]
    for text, price in zip(said, prices, strict=True):
        found = [{"flight": "TL1", "prices": {"economy": price, "business": 900 + price}}]
        steps += [ModelCall(text=text), ToolCall(name="search", arguments={"day": text[:3]}, output=found)]
    said.append(f"Economy is ${prices[1]}.")
    turn = Turn(user="Any flights?", steps=[*steps, ModelCall(text=said[-1])], answer="\n\n".join(said))
    return trace(1, turns=[turn], system=system)


def test_what_is_said_between_tool_calls_keeps_its_place(lab):
    own = store(lab, [searching(101, 202, 303)]).trace("s1")
    nodes = BeautifulSoup(body(own), "html.parser").select(".said.agent, .call")
    order = [node.get("data-call") or node.text.strip()[:7] for node in nodes]
    assert order == ["Let me ", "1", "Nothing", "2", "And the", "3", "Economy"]
    assert re.findall(r"^(AGENT|TOOL)", transcript(own), re.M) == [*["AGENT", "TOOL"] * 3, "AGENT"]
    assert marked(body(own), "grounded") == ["$202"]


def test_a_figure_names_its_call_and_a_click_opens_it_with_the_value_marked(lab, chromium):
    run = store(lab, [searching(101, 202, 303)])
    assert list(lab.figures(run).derivation) == ["$202 = search#2[0].prices.economy"]
    page = chromium.new_page()
    page.set_content(run.trace("s1")._repr_html_())
    page.click(".grounded")
    assert page.locator("details.call[open] summary code").first.inner_text() == "search#2"
    assert page.locator(".call .found").all_inner_texts() == ["202"]


def test_changes_are_marked_in_tool_outputs_and_in_the_prompt(lab):
    before = store(lab, [searching(101, 202, 303)], "before").trace("s1")
    after = searching(101, 202, 304, system="Be kind. Quote fares.")
    after.tool_calls[0].output.insert(0, {"flight": "TL9"})
    right = body(before.beside(store(lab, [after], "after").trace("s1"))).split("<article")[2]
    expected = ["differs", "Quote fares.", "other output", "TL9", "other output", "304", "1204"]
    assert marked(right, "changed") == expected


@pytest.mark.parametrize("width", [360, 800])
def test_no_value_of_a_real_flight_search_lies_off_the_edge(lab, shared, chromium, width):
    tasks = json.loads((shared / "traces/tau-bench/gpt-4o-airline.json").read_text())
    searches = [task for task in tasks if "search_onestop_flight" in json.dumps(task["traj"][1:])][:4]
    (lab.path / "few.json").write_text(json.dumps(searches))
    run = lab.import_traces(lab.path / "few.json", name="few")
    page = chromium.new_page(viewport={"width": width, "height": 800})
    page.set_content(
        "".join(run.trace(*key)._repr_html_() for key in run.rows).replace("<details", "<details open")
    )
    assert page.get_by_text("basic_economy").count() > 10
    too_wide = (
        "[...document.querySelectorAll('.scroll')].filter((n) => n.scrollWidth > n.clientWidth + 1).length"
    )
    assert page.evaluate(too_wide) == 0
