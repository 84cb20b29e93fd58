"""From a draw or a table of labels to the rate and the change that people would give."""

import csv
import re

import pytest

import tide_lab as tl
from tests.reporting.in_process import no_kernel, text_of
from tide_lab.labelling.queue import LabelQueue

pytestmark = pytest.mark.slow

# The judge passes whatever is polite. People pass what is right.
AGENT = """
    import json

    def agent(messages):
        number, settings = int(messages[0]["content"]), tl.settings()
        polite = "Gladly" if number % 10 < settings["polite"] else "So"
        return f"{polite}: {number} is {'right' if number < settings['right'] else 'wrong'}."

    def judge(request):
        return json.dumps({"critique": "", "verdict": "pass" if "Gladly" in str(request.messages) else "fail"})
"""
TOML = '[settings]\npolite = 3\nright = 70\n[judges.overall]\nbrief = "brief.md"\nstand_in = "agent:judge"'


@pytest.fixture
def runs(lab, make_suite):
    make_suite(AGENT, [str(number) for number in range(80)], TOML, files={"brief.md": "Is it right?"})
    made = (
        lab.run("shop", name="monday"),
        lab.run("shop", name="tuesday", settings={"polite": 9, "right": 20}),
    )
    lab.judge(made)
    return made


def table(lab, run, count):
    rows = [(row.scenario, int("right" in run.trace(*key).answer)) for key, row in run.rows.items()]
    with (path := lab.path / "mine.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("scenario", "label"), *sorted(rows)[:: 80 // count]])
    return path


def test_labels_on_both_runs_overturn_the_judge(lab, runs, cli):
    assert lab.compare(*runs).sentence.startswith("The judge scores tuesday higher")
    assert cli("labels", "draw", "monday", "tuesday", "--sample", "40", "--name", "both").code == 0
    drawn = lab.workspace.labels.sets()["both"]
    old, new = ({item.scenario for item in drawn.items if item.run == run.name} for run in runs)
    assert old == new and len(old) == 40 and len({item.run for item in drawn.items[:10]}) == 2
    assert not re.search("monday|tuesday", lab.label_sheet("both", lab.path / "sheet.csv").read_text())

    queue = LabelQueue(runs[0], drawn, "ana")
    for place in range(len(queue.items)):
        queue.give(place, "pass" if "right" in queue.trace(place).answer else "fail")
    comparison = lab.compare(*runs)
    assert comparison.sentence.startswith("By people's labels, the drop is more than noise")
    assert comparison.corrected.low < -50 / 80 < comparison.corrected.high and not comparison.gate().passed
    assert comparison.corrected.labelled == (40, 40)
    with no_kernel():
        said = text_of(lab.report("round_comparison", before="monday", after="tuesday"))
    assert "tuesday is worse" in said and "tuesday is better" not in said


def test_the_labeller_names_no_run_while_a_twin_is_unread(lab, runs):
    drawn = lab.draw("monday", 5, after="tuesday")
    LabelQueue(runs[0], drawn, "ana").give(1, "pass")
    widget = lab.label(drawn, labeller="ana")
    assert not re.search("monday|tuesday", widget._reading(1, widget._queue.given[1]))


def test_a_draw_from_part_of_a_run_gives_it_no_rate(lab, runs):
    part = lab.run("shop", name="part", only=[f"s{number}" for number in range(30)])
    queue = LabelQueue(runs[0], lab.draw("monday", after=part), "ana")
    for place in range(len(queue.items)):
        queue.give(place, "pass")
    assert runs[0].summary("labels").pass_rate is None


def test_imported_labels_give_a_rate_only_once_they_are_declared_random(lab, runs):
    path, options = table(lab, runs[0], 40), {"run": "monday", "labeller": "ana"}
    lab.import_labels(path, **options)
    assert runs[0].summary("labels").pass_rate is None
    with pytest.raises(tl.TideError, match="40 more"):
        lab.import_labels(path, sampling="census", **options)
    assert [lab.import_labels(path, sampling="random", **options).added for _ in range(2)] == [40, 0]
    share = sum(line.endswith("1") for line in path.read_text().splitlines()) / 40
    assert lab.runs["monday"].summary("labels").pass_rate == pytest.approx(share)


def test_a_census_is_the_rate_whatever_the_judge_says(lab, runs):
    lab.import_labels(table(lab, runs[0], 80), run="monday", labeller="ana", sampling="census")
    correction = lab.agreement("monday").correction
    assert (correction.result or correction.alone).estimate == pytest.approx(70 / 80)
