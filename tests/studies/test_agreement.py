import pytest

import tide_lab as tl
from tests.studies.studied import label, write_suite
from tide_lab.records.standing import split_of

pytestmark = pytest.mark.slow


@pytest.fixture
def run(lab, make_suite):
    write_suite(make_suite)
    run = lab.run("shop", name="a")
    lab.judge(run)
    return run


def test_a_random_sample_gives_ppi_and_the_test_split_stays_sealed(lab, run):
    drawn = lab.draw(run, 100)
    label(lab, run, drawn)
    study = lab.agreement(run)
    assert set(study.pairs.scenario) == {
        item.scenario for item in drawn.items if split_of(item.scenario) == "dev"
    }
    assert set(study.by("split").group) == {"train", "dev"} and "sealed in the test split" in repr(study)
    corrected, truth = study.correction.result, run.table.answer.str.contains("Right").mean()
    assert corrected.method == "PPI++" and corrected.low < truth < corrected.high
    assert corrected.raw == run.summary().pass_rate and "carried" not in repr(study)


def test_once_the_test_split_is_used_the_finding_rests_on_it(lab, run):
    label(lab, run, lab.draw(run))
    lab.freeze("shop")
    lab.certify("shop", anyway=True)
    study = lab.agreement(run)
    assert set(study.pairs.split) == {"test"} and "first to meet" in study.evidence.basis


def test_a_correction_is_not_carried_to_another_system(lab, run):
    label(lab, run, lab.draw(run, 120))
    after = lab.run("shop", name="b", settings={"skill": 0.8})
    lab.judge(after)
    correction = lab.agreement(after).correction
    assert (correction.result, correction.alone) == (None, None) and "drawn from a, not b" in correction.why


@pytest.mark.parametrize(("by", "method"), [("job", "Lang–Reiczigel"), ("verdict", None)])
def test_the_method_follows_from_how_the_labels_were_drawn(lab, run, by, method):
    label(lab, run, lab.draw(run, 120, by=by))
    study = lab.agreement(run)
    assert getattr(study.correction.result, "method", None) == method
    assert ("bias TPR and TNR" in study.evidence.basis) == (method is None)


def test_a_judge_that_tosses_a_coin_is_not_corrected(lab, make_suite):
    write_suite(make_suite, errors=0.5)
    lab.judge(run := lab.run("shop"))
    label(lab, run, lab.draw(run, 100))
    correction = lab.agreement(run).correction
    assert correction.result is None and "no better than chance" in correction.why


def test_a_models_labels_say_so_and_give_way_to_peoples(lab, run):
    assert "cannot be assessed yet" in lab.agreement(run).sentence
    label(lab, run, lab.draw(run, 120), by="model")
    study = lab.agreement(run)
    assert "a model's labels" in study.sentence and "not people" in study.correction.notes[-1]
    label(lab, run, lab.draw(run, 20, seed=1), labeller="second")
    assert set(lab.agreement(run).pairs.who) == {"person"}


def test_devai_through_the_command(cli, shared):
    found = cli(
        "agreement",
        shared / "labels/devai/human_vs_judge.csv",
        "--human",
        "human",
        "--judge",
        "judge",
        "--json",
    ).json
    assert [found[key] for key in ("n", "tp", "fn", "fp", "tn", "clusters")] == [1098, 351, 50, 64, 633, 55]
    assert found["kappa"] == pytest.approx(0.7777, abs=5e-5)


def test_a_table_as_a_spreadsheet_saved_it(lab, cli):
    rows = ["Pass;pass;yes"] * 18 + ["FAIL;fail;no"] * 16 + ["pass;pass;no", "fail;;yes", "pass;fail;yes"]
    rows += [";;yes"] * 30 + [";;no"] * 20
    (lab.path / "t.csv").write_text("\r\n".join(["Ana;Bo;LLM judge", *rows, ";;"]), encoding="utf-16")
    found = cli("agreement", "t.csv", "--human", "ana,bo", "--judge", "llm judge", "--json").json
    assert [found[key] for key in ("tp", "fn", "fp", "tn")] == [18, 1, 1, 16]
    assert found["corrected"]["method"] == "Lang–Reiczigel" and "people disagree" in " ".join(found["notes"])


def test_fractions_need_a_pass_mark(lab):
    (lab.path / "t.csv").write_text("human,judge\n0.9,0.7\n0.2,60%\n0.1,0\n")
    with pytest.raises(tl.TideError, match=r"row 2, column 'human'.*--pass-mark"):
        lab.agreement(table="t.csv")
    found = lab.agreement(table="t.csv", pass_mark=0.5).result
    assert (found.tp, found.fp, found.tn) == (1, 1, 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("human,judge\n1,maybe\n", "row 2, column 'judge'"),
        ("human,judg\n1,1\n", "did you mean"),
        ("human,judge\n1,\n", "no row"),
        ("human,judge\n", "t.csv"),
    ],
)
def test_a_bad_table_gets_one_line(lab, cli, text, words):
    (lab.path / "t.csv").write_text(text)
    result = cli("agreement", "t.csv")
    assert result.code == 2 and words in result.err and result.err.count("\n") == 1
