"""What must never read as a pass, and the gate for pull requests."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import tide_lab as tl

pytestmark = pytest.mark.slow

AGENT = """
    import pathlib

    @tl.tool
    def look(): return pathlib.Path(__file__).with_name("data").read_text()

    @tl.tool(writes=True, stub="done")
    def refund(): raise AssertionError

    def agent(messages):
        name, settings, data = messages[0]["content"], tl.settings(), look()
        if name in settings["writes"]:
            refund()
        if name in settings["crashes"]:
            raise KeyError("balance")
        if name in settings["leaks"]:
            return "Your card is 4111 1111 1111 1111."
        return "" if name in settings["fails"] else f"Fine, {data}."
"""
TOML = '[settings]\nfails = ""\nwrites = ""\ncrashes = ""\nleaks = ""\n[checks]\naccount_number = true'
NAMES = "abcdefghijklmnopq"


@pytest.fixture
def shop(make_suite):
    def write(data="old", ids=NAMES):
        scenarios = [{"id": own, "question": name} for own, name in zip(ids, NAMES, strict=False)]
        make_suite(AGENT, scenarios, TOML, files={"data": data})

    write()
    return write


@pytest.fixture
def base(lab, shop):
    return lab.run("shop", name="base")


@pytest.mark.parametrize(
    ("settings", "options", "failed"),
    [
        ({}, [], []),
        ({"fails": "ab"}, [], []),
        ({"fails": "ab"}, ["--min-rate", "0.9"], ["A pass rate of 90% or more"]),
        ({"fails": "abcdefgh"}, [], ["No drop beyond noise"]),
        ({"leaks": "a"}, [], ["No new tripwire"]),
        ({"writes": "a"}, [], ["No new write"]),
    ],
)
def test_the_gate_fails_on_each_rule_alone(lab, base, cli, settings, options, failed):
    lab.replay(base, name="new", settings=settings)
    result = cli("compare", "base", "new", "--gate", "--junit", "gate.xml", "--json", *options)
    assert (result.code, result.json["gate"]["passed"]) == (int(bool(failed)), not failed)
    cases = ElementTree.parse(lab.path / "gate.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in cases] == failed


def test_no_verdict_fails_the_gate(lab, base):
    few = [lab.replay(base, only="a,b", settings={"fails": fails}) for fails in ("", "ab")]
    with pytest.raises(AssertionError, match="No verdict"):
        lab.compare(*few).assert_no_regression()
    with pytest.raises(AssertionError, match="No score"):
        lab.compare(base, lab.replay(base), grader="labels").assert_no_regression()
    with pytest.raises(tl.TideError, match="from 0 to 1"):
        lab.compare(base, few[0]).assert_no_regression(80)


def test_an_error_leaves_no_earlier_pass_behind(lab, base, cli):
    lab.replay(base, name="new")
    assert cli("compare", "base", "new", "--markdown", "gate.md").code == 0
    assert cli("compare", "base", "gone", "--markdown", "gate.md").code == 2
    assert "passed" not in (lab.path / "gate.md").read_text()


def test_ids_stay_text_in_the_markdown(lab, shop):
    ids = ["<img src=x>", "[a](http://b.c)", "a|b", "*_`x`_*", "@ana", "www.b.c"]
    shop(ids=ids)
    before = lab.run("shop", name="base")
    gate = lab.compare(before, lab.replay(before, settings={"fails": NAMES})).gate()
    html = MarkdownIt("commonmark").enable("table").render(gate.markdown())
    assert not gate.passed and html.count("<td>") == 12 and "@ana" not in html
    assert not any(tag in html for tag in ("<img", "<a ", "<em>", "<code>")) and "a|b" in html


def test_a_write_that_the_recording_lacks_excuses_no_fall(lab, base, cli):
    lab.replay(base, name="new", settings={"writes": "abcdefgh", "fails": "abcdefgh"})
    result = cli("compare", "base", "new", "--json")
    assert (result.code, result.json["broken"], result.json["verdict"]) == (1, list("abcdefgh"), "worse")
    assert result.json["new_writes"]["a"] == ["refund"]


def test_a_renamed_recording_is_replayed_and_not_its_successor(lab, shop, base):
    early = lab.replay(base, name="early")
    (lab.path / "runs/base").rename(lab.path / "runs/old")
    shop(data="new")
    lab.run("shop", name="base")
    assert set(lab.replay("old").table.answer) == {"Fine, old."}
    assert early.folder.source().name == "old"


def test_crashes_are_counted_beside_every_rate(lab, base, cli):
    lab.replay(base, name="new", settings={"crashes": "pq"})
    for command in (["show", "new"], ["runs"], ["compare", "base", "new"], ["variance", "new"]):
        said = cli(*command).out
        assert "2 crashed" in said and "KeyError" in said, command
    assert cli("show", "new", "--json").json["crashed"] == 2


def test_a_model_that_would_never_be_called_is_refused(lab, base, cli, server):
    named = ["--model", "anthropic:claude-haiku-4-5"]
    for command in (["replay", "base"], ["run", "shop"], ["try-models", "base"]):
        result = cli(*command, *named)
        assert result.code == 2 and "never be called" in result.err, command
    assert not any(run.rows for run in lab.runs.values() if run.name != "base")
    assert base.cost_usd is None and "$0.00" not in cli("show", "base").out


def test_a_model_that_cannot_be_refused_beforehand_is_not_credited_with_the_answers(lab, base, cli, server):
    picked = ["--only", "a", "--model", "anthropic:claude-haiku-4-5"]
    assert "may not be from the model" in cli("run", "shop", *picked).out
    assert "may not be from the model" not in cli("show", "base").out
    tried = cli("try-models", "base", "--model", "offline")
    assert tried.code == 2 and "may not be from the model 'offline'" in tried.err
