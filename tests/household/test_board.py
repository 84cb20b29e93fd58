"""The attempt board, as its page reads. But for the sample's, every score is a script's or is invented."""

import json

import pytest

import tide_lab as tl
from tests.household.workspaces import workspace
from tests.loopback import message
from tests.reporting.in_process import no_kernel, text_of

pytestmark = pytest.mark.slow

PANEL = ["anthropic:claude-haiku-4-5", "openai:gpt-5"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory, default_world):
    return workspace(tmp_path_factory.mktemp("board"), default_world)


@pytest.fixture(scope="module")
def scripted(lab):
    return lab.run("household", name="scripted", only=["reference/hint", "asks-no-one/hint"])


@pytest.fixture
def table(tmp_path):
    def write(header, rows):
        path = tmp_path / "scores.csv"
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return str(path)

    return write


def page(lab, **parameters):
    with no_kernel():
        return text_of(lab.report("attempt_board", **parameters))


def board(lab, runs=None, table=None):
    return lab.suite("household").module("attempts.board").Board.of(lab, runs, table)


def test_scripted_planners_are_labelled_and_the_key_stays_off_the_page(lab, scripted, values):
    text = page(lab, runs="scripted")
    assert "scripted planners, not models" in text and "answers are fixed with the scripts" in text
    assert "1 of 2 attempts passed every check" in text and "Any model. These attempts are scripts" in text
    assert "No judge has been asked" in text and "How much do attempts vary?" not in text
    assert not [name for name in ("take_home", "sister_share") if f"{values[name]:,}" in text]


def test_mistakes_are_counted_from_the_logs(lab, scripted):
    made = board(lab, "scripted").mistakes.query("made and source == 'log'")
    assert set(made.model) == {"asks-no-one"}
    assert {"Asked none of the nine people", "Missed a figure that only a person holds"} <= set(made.mistake)
    assert "Never opened the bookmarks" not in set(made.mistake)


def test_one_lost_check_is_not_the_whole_mistake(lab):
    run = lab.run("household", only="misses-coming-cost/hint")  # it asks everyone but the clinic
    made = board(lab, run.name).mistakes.query("made and source == 'checks'")
    assert list(made.mistake) == ["Misses the coming cost"]


def test_a_reward_is_a_range_until_the_judges_agree(lab, scripted, server):
    trace = scripted.trace("reference/hint").model_copy(deep=True)
    trace.files["plan.md"] += "\nThat is all.\n"  # so that no other test inherits the votes
    trace.dimensions["harness"] = "elsewhere"
    run = lab.import_traces([trace], suite="household", name="split")
    [before] = board(lab, "split").attempts.itertuples()
    assert before.low < before.high == 1

    yes, no = (json.dumps({"critique": "So it reads.", "answer": answer}) for answer in ("yes", "no"))
    both = message(yes)["body"] | {"choices": [{"finish_reason": "stop", "message": {"content": no}}]}
    server.answer = lambda body: {"status": 200, "body": both}
    lab.judge(run, panel=PANEL)
    [after], asked = board(lab, "split").attempts.itertuples(), len(server.requests) // 2
    assert (after.low, after.high) == (before.low, 1) and after.judges_usd > 0
    text = page(lab, runs="split")
    assert f"The judges split on {asked} of {asked} questions" in text and f"{asked} waiting" in text
    assert "Whether the judges are right" in text


def test_the_published_scores(lab, shared):
    text = page(lab, table=str(shared / "scores" / "household-published.csv"))
    assert "73.5% with the request alone, 91.5% with a hint, 98% when told the rules" in text
    assert "7 of 8 models beat the version before" in text and "They were not graded here" in text
    assert "24 of 24 pairs of model and version were tried once" in text


def test_two_harnesses_are_never_pooled_and_a_blank_is_no_score(lab, table):
    rows = [("a", "hint", 0.2, "one"), ("b", "hint", 0.4, "one"), ("a", "hint", 0.9, "two")]
    text = page(lab, table=table("model,version,reward,harness", [*rows, ("b", "hint", "", "two")]))
    assert "Harness: one The median reward is 30%" in text and "Harness: two The median reward is 90%" in text
    assert "median reward is 40%" not in text and "How much do attempts vary?" not in text
    assert (
        "Models across harnesses" in text
        and "reward of 1 of 2 attempts" in text.partition("Harness: two How much")[2]
    )


def test_repeats_and_two_voices(lab, table):
    rows = [
        (f"m{n}", "hint", f"{50 + n + gain + luck}%", voice)
        for n in range(7)
        for voice, gain in (("curt", 0), ("warm", 20))
        for luck in (-3, 0, 3)
    ]
    text = page(lab, table=table("model,version,reward,voice", rows))
    assert "Repeats vary by 3.0 points" in text and "The voice matters" in text
    assert "A second voice" not in text and "tried once" not in text


@pytest.mark.parametrize(
    ("header", "rows", "words"),
    [
        ("model,version,reward", [("a", "hint", 86)], "86 is not a reward"),
        ("model,version,reward", [("", "hint", 0.5)], "is blank"),
        ("model,version,grade", [("a", "hint", 0.5)], "reward"),
    ],
)
def test_a_table_that_cannot_be_drawn_is_refused(lab, table, header, rows, words):
    with pytest.raises(tl.TideError, match=words):
        board(lab, table=table(header, rows))


def test_the_sample_grades_from_its_shipped_keys_and_verdicts(tmp_path):
    lab = tl.Lab(tmp_path)
    lab.init()
    attempts = board(lab).attempts
    assert set(attempts.run) == {"sample-household"} and attempts.low.equals(attempts.high)
    means = attempts.groupby("version", observed=True)[["low", "true_low"]].mean().round(3)
    assert means.to_numpy().tolist() == [[0.822, 0.732], [1, 1]]  # as the README has them
    assert attempts.tool_calls.isna().all() and "written in batches" in page(lab)
