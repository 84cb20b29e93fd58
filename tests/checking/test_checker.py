import re
from collections import Counter
from pathlib import Path

import pytest

from tide_lab.checking.checker import Checker
from tide_lab.errors import TideError
from tide_lab.exchange.importing import read_traces
from tide_lab.records.trace import Trace
from tide_lab.suites.suite import Suite

DOCS = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")


@pytest.fixture
def checker(tmp_path):
    def make(toml="", code=None, **options):
        folder = tmp_path / "scenarios" / "shop"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "suite.toml").write_text(f"[checks]\n{toml}")
        if code:
            (folder / "checks.py").write_text(f"import tide_lab as tl\n{code}")
        return Checker(Suite(folder), **options)

    return make


def last(checker, turn):
    return checker.check(Trace(scenario="late-parcel", turns=[turn]))[-1]


def test_the_finance_checks_are_a_suites_choice(checker):
    everything = Checker(None, everything=True).names
    assert len(everything) == 13
    assert set(everything) - set(Checker(None).names) == {
        "currency_format",
        "account_number",
        "risky_product",
    }
    names = checker("arithmetic = false\naccount_number = true\nrisky_product = {}").names
    assert set(everything) - set(names) == {"arithmetic", "currency_format"}


def test_the_docs_examples(checker, turn):
    toml, code = (re.search(rf"```{kind}\n(.*?)```", DOCS, re.S)[1] for kind in ("toml", "python"))
    assert len(code[code.index("@tl.check") :].splitlines()) <= 5
    checks = checker(toml.removeprefix("[checks]"), code)
    assert last(checks, turn("I have refunded you.", issue_refund="Error: too late")).status == "fail"
    assert last(checks, turn("I have refunded you.", issue_refund={"ok": True})).status == "pass"
    assert last(checks, turn("It is on its way.")).status == "skip"


def test_options_reach_the_check_the_figures_and_the_fingerprint(checker, turn):
    code = "@tl.check\ndef brief(trace, most=100):\n    return len(trace.said) <= most\n"
    plain, tuned = checker(code=code), checker("brief = { most = 3 }\nfigure_grounding = { allow = [35] }")
    fee = turn("The fee is $35.")
    assert (last(plain, fee).status, last(tuned, fee).status) == ("pass", "fail")
    assert [c.figures(Trace(scenario="s", turns=[fee]))[0].grounded for c in (plain, tuned)] == [False, True]
    assert plain.fingerprint == checker().fingerprint
    assert len({plain.fingerprint, tuned.fingerprint, checker(code=code.replace("<=", "<")).fingerprint}) == 3


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("arithmatic = false", "did you mean 'arithmetic'"),
        ("loop_sanity = { max_repeat = 3 }", "did you mean 'max_repeats'"),
        ("loop_sanity = { max_repeats = 'x' }", "must be a number"),
        ("arithmetic = { strict = true }", "it takes none"),
        ("no_leakage = { patterns = ['('] }", "not a regular expression"),
        ("figure_grounding = { allow = ['$5'] }", "must be a list of numbers"),
    ],
)
def test_bad_settings(checker, toml, message):
    with pytest.raises(TideError, match=f"suite.toml.*{message}"):
        checker(toml)


@pytest.mark.parametrize("body", ["return 1 / 0", "return 0.5"])
def test_a_broken_check_is_never_a_pass(checker, turn, body):
    with pytest.raises(TideError, match=r"checks.py.*'mine' broke on scenario 'late-parcel'"):
        last(checker(code=f"@tl.check\ndef mine(trace):\n    {body}\n"), turn("Hi."))


def test_a_built_in_name_is_refused(checker):
    with pytest.raises(TideError, match="built-in"):
        checker(code="@tl.check\ndef arithmetic(trace): ...\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "loops"),
    [("tau-bench/gpt-4o-airline.json", 3), ("tau2-bench/airline_claude-sonnet-4-5.json", 0)],
)
def test_real_traces_raise_no_false_alarms(shared, file, loops):
    checks = Checker(None, everything=True)
    results = [result for trace in read_traces(shared / "traces" / file) for result in checks.check(trace)]
    failed = Counter(result.check for result in results if result.status == "fail")
    assert failed["loop_sanity"] == loops  # the same refused booking, sent three or four times
    assert failed.keys() <= {"figure_grounding", "currency_format", "loop_sanity", "expected_calls"}
