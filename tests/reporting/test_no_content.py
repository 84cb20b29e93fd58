"""A `--no-content` page shows what is allowed, whatever a notebook draws."""

import json
import re

import nbformat
import pytest

from tests.reporting.in_process import no_kernel, text_of
from tide_lab.display import page
from tide_lab.display.theme import MIME
from tide_lab.nightly import nightly
from tide_lab.reporting.withholding import withhold

TABLE = """id,question,answer,remark,owed,score
alimony-case,Can I afford the xylophone?,"Yes, $8,120.55 is free.",nagged about her gondola,8120,1
q1,Is it paid?,It is not the first one that you have.,fine,57,0
q2,And the yacht?,No.,fine,-935.5,1
"""
PRIVATE = re.compile(r"(?i)alimony|xylophone|gondola|yacht|nagged|8,?120|935|\b57\b|first one that")


@pytest.fixture(autouse=True)
def quickly():
    with no_kernel():
        yield


@pytest.fixture
def imported(lab):
    (lab.path / "t.csv").write_text(TABLE)
    return lab.import_traces(lab.path / "t.csv", name="week-31")


def kept(lab, *bundles):
    outputs = [nbformat.v4.new_output("display_data", bundle) for bundle in bundles]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=outputs)])
    withhold(notebook, lab.path, {})
    return [next(iter(output.data.values())) for output in notebook.cells[-1].outputs]


def html(piece):
    return {"text/html": piece if isinstance(piece, str) else piece.body}


@pytest.mark.slow
def test_an_imported_tables_extra_columns_reach_no_file(lab, imported):
    report = lab.report("run_report", run="week-31", no_content=True)
    assert not PRIVATE.findall(text := text_of(report)) and not re.search(r"(?i)\b(remark|owed)\b", text)
    assert "2 of 3" in text and "week-31" in text and text.count("[withheld]") == 1  # the id
    assert not re.search("gondola|xylophone", report.with_suffix(".ipynb").read_text())


@pytest.mark.slow
def test_text_that_no_record_holds_is_withheld_too(lab, imported):
    shown = kept(
        lab,
        html(
            "<p>Quokka Bistro</p><!-- quokka --><p title='quokka' style='color: red'>2 of 3 traces passed (67%)</p>"
        ),
        html(
            "<svg><text>quokka</text></svg><style>p::after {content: 'quokka'}</style><a href='//quokka'>7</a>"
        ),
        html("<p>It is not the first one that you have.</p><p>8120</p><p>$31.40</p><p>1234.5</p>"),
        {"text/markdown": "**quokka**"},
        {"text/plain": "quokka"},
    )
    assert shown == [
        '<p>[withheld]</p><p style="color: red">2 of 3 traces passed (67%)</p>',
        "<a>7</a>",
        "<p>[withheld].</p><p>[amount]</p><p>[amount]</p><p>[amount]</p>",
        "[withheld]",
    ]


@pytest.mark.slow
def test_a_chart_keeps_counts_and_rates_and_loses_amounts_under_any_name(lab, imported):
    rows = [{"n": 2, "rate": 0.5, "count": 8120, "gondola": 1}, {"n": 1, "rate": 1, "count": 3, "gondola": 0}]
    chart = {"data": {"values": rows}, "mark": "bar", "encoding": {"x": {"field": "gondola"}}}
    hidden = {"mark": "bar", "transform": [{"filter": "datum.label == 'yacht'"}]}
    first, second = kept(lab, {MIME: chart}, {MIME: hidden})
    assert not PRIVATE.search(json.dumps([first, second])) and "withheld" in second
    field = first["encoding"]["x"]["field"]
    assert first["data"]["values"][1] == {"n": 1, "rate": 1, "count": None, field: 0}


@pytest.mark.slow
def test_a_suites_names_and_the_evals_cost_stay(lab, make_suite):
    titles = '[[check]]\ntitle = "Budgets for the gondola repair"'
    make_suite(
        "def agent(messages): return 'It budgets for the gondola repair: $2.50'", files={"c.toml": titles}
    )
    run = lab.run("shop")
    run.folder.spend_file.write_text('{"call": "c", "usd": 3.75}\n')
    said = ["Budgets for the gondola repair", "The agents cost $3.75", "The cost is $2.50", "The cost is $90"]
    assert kept(lab, *(html(page.say(text)) for text in said)) == [
        f"<p>{text}</p>" for text in (*said[:2], "The cost is [amount]", "The cost is [amount]")
    ]


@pytest.mark.slow
def test_an_exceptions_text_stays_out_of_the_nightly_page(lab, make_suite):
    questions, toml = [f"q{n}" for n in range(6)], 'grader = "checks"\n[nightly]\nbaseline = "base"'
    make_suite("def agent(messages): return 'Fine.'", questions, toml)
    lab.run("shop", name="base")
    make_suite("def agent(messages): raise KeyError('quokka owes 8120')", questions, toml)
    assert "quokka" in text_of(nightly(lab)[1])
    report = lab.report("nightly", suite="shop", no_content=True)
    written = "".join(
        path.read_text() for path in report.parent.glob("*no-content*") if path.suffix != ".html"
    )
    assert "6 scenarios" in text_of(report) and not re.search("quokka|owes 8120", text_of(report) + written)
