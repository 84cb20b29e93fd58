"""The study notebooks. Their cells run in this process, which is quick; test_report.py opens a real page."""

import ast
import json
import re
from pathlib import Path

import pytest

import tide_lab as tl
from tests.studies.studied import label, write_suite

pytestmark = pytest.mark.slow

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
VIEW = re.compile(r"view_\w+")  # Altair numbers each chart that it makes


@pytest.fixture
def read(lab, monkeypatch):
    """All that a notebook shows, as text. A chart is its specification. `again` reruns its cells out of order."""
    monkeypatch.chdir(lab.path)

    def run(name, again=False, **parameters):
        shown, names, cells = [], {}, []
        monkeypatch.setattr("IPython.display.display", lambda *pieces: shown.extend(pieces))

        def output(source):
            shown.clear()
            code = ast.parse(source)
            last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
            exec(compile(code, name, "exec"), names)
            shown.extend([eval(ast.unparse(last), names)] if last else [])
            return " ".join(
                str(piece.to_dict(validate=False)) if hasattr(piece, "to_dict") else piece._repr_html_()
                for piece in shown
                if piece is not None
            ).replace("&#39;", "'")

        for cell in json.loads((NOTEBOOKS / f"{name}.ipynb").read_text())["cells"]:
            if "parameters" in cell["metadata"].get("tags", ()):
                output("".join(cell["source"]))
                names |= parameters
            elif cell["cell_type"] == "code":
                cells.append((source := "".join(cell["source"]), output(source)))
        if again:
            for source, first in [*reversed(cells), *cells[::2], *cells[1::2]]:
                assert VIEW.sub("", output(source)) == VIEW.sub("", first), source
        return " ".join(text for _, text in cells)

    return run


def test_a_fully_labelled_study(lab, make_suite, read):
    write_suite(make_suite)
    before = lab.run("shop", name="a")
    after = lab.run(
        "shop", name="b", settings={"skill": 0.8, "breaks": [1, 2, 3]}, only=[f"s{n}" for n in range(148)]
    )
    lab.judge([before, after])
    lab.judge(before, asking=1)
    drawn = lab.draw(before, 140)
    label(lab, before, drawn)
    label(lab, before, drawn, "second", wrong=["s5", "s6"])
    label(lab, before, drawn, question="made up")
    page = read("judge_agreement", again=True, run="a")
    for words in (
        "corrected, the rate is",
        "By split",
        "People agree with each other on",
        "itself, asked again",
        "length",
        "It &lt;b&gt;seems",
    ):
        assert words in page
    page = read("round_comparison", again=True, before="a", after="b")
    for words in (
        "The judge scores b higher",
        "judge errs differently",
        "made up",
        "Unpaired: 2",
        "not known to be flaky",
        "Seconds",
    ):
        assert words in page


def test_repeats_and_several_rounds(lab, make_suite, read):
    write_suite(make_suite, size=20)
    lab.judge(
        [
            lab.run("shop", name=name, repeats=2, settings={"skill": skill})
            for name, skill in zip("abc", (0.2, 0.5, 1), strict=True)
        ]
    )
    page = read("run_variance", again=True, run="b", change=0.3, cost_per_trace=0.5)
    assert "Two runs of this same system differ by up to" in page and "$" in page and "--asking 1" in page
    assert "after correcting for 3 comparisons" in read("round_comparison", runs="a,b,c")


def test_with_too_little_each_says_what_is_missing(lab, make_suite, read):
    write_suite(make_suite, size=1)
    run = lab.run("shop", name="a")
    assert "tide-lab judge a" in read("judge_agreement", run="a")
    assert "tide-lab judge a" in read("run_variance", run="a")
    assert "tide-lab judge a" in read("round_comparison", before="a", after="a")
    lab.judge(run)
    assert "lab.label('a'" in read("judge_agreement", run="a")
    assert "no scenario was asked twice" in read("run_variance", run="a")
    assert "With under 6 scenarios" in read("round_comparison", before="a", after="a")
    (lab.path / "t.csv").write_text("human,judge,round,id,score\n1,1,a,x,1\n")
    assert "No label is a fail" in read("judge_agreement", table="t.csv")
    assert "Nothing can be compared yet" in read("round_comparison", table="t.csv")


def test_fractional_scores(lab, read):
    said = [{"role": "user", "content": "Plan it."}, {"role": "assistant", "content": "A plan."}]
    records = [
        {
            "task_id": task,
            "trial": trial,
            "reward": (task + trial * (task % 3)) / 20,
            "traj": said,
            "info": {},
        }
        for task in range(12)
        for trial in range(3)
    ]
    (lab.path / "t.json").write_text(json.dumps(records))
    lab.import_traces(lab.path / "t.json", name="t")
    page = read("run_variance", run="t", pass_mark=0.5)
    assert "change the score of about 8 of 12" in page and "50% or more is a pass" in page
    assert "The median scores are" in read("round_comparison", before="t@0", after="t@2")


def test_the_real_tables(shared, read):
    page = read("judge_agreement", table=str(shared / "labels/devai/human_vs_judge.csv"))
    assert "984 of 1,098" in page and page.count('class="verdict"') == 64 + 50
    page = read("round_comparison", table=str(shared / "scores/household-published.csv"))
    assert "73.5%, 91.5%, 98%" in page and "7 fixed and 1 broken of 8 models" in page


@pytest.mark.parametrize("name", ["judge_agreement", "run_variance", "round_comparison"])
def test_each_runs_on_the_samples_and_refuses_an_unknown_parameter(lab, read, name):
    lab.init()
    assert "written in batches" in read(name)
    with pytest.raises(tl.TideError, match="has no parameter 'colour'"):
        lab.report(name, colour="blue")


def test_the_nightly_page_can_be_run_again_in_any_order(lab, make_suite, read):
    from tests.reporting.in_process import no_kernel
    from tide_lab.nightly import nightly

    toml = '[nightly]\nbaseline = "a"\nlive_every_days = 0'
    make_suite("def agent(messages): return 'Fine.'", toml=toml)
    lab.run("shop", name="a")
    with no_kernel():
        nightly(lab)
        make_suite("def agent(messages): return ''", toml=toml)
        nightly(lab)
    assert "Regressed" in read("nightly", again=True)
