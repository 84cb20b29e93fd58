import csv
import zipfile

import openpyxl
import pandas as pd
import pytest

from tests.labelled import RUN, SECRETS, do, store, trace
from tide_lab import TideError
from tide_lab.exchange.tables import read_table, write_table


def fill(path, **columns):
    frame = pd.DataFrame([row.cells for row in read_table(path).rows])
    return write_table(path, frame.assign(**columns))


def verdicts(lab, drawn):
    given = lab.labels().query("labeller == 'ben'").set_index("hash").verdict
    return [given.get(item.hash) for item in drawn.items]


@pytest.mark.parametrize("name", ["ben.csv", "ben.xlsx"])
def test_a_sheet_goes_out_blind_and_its_labels_belong_to_the_set(lab, cli, name):
    drawn = lab.draw(store(lab), by="disagreement", name="spring")
    do(lab.label(drawn, labeller="ana"), "give", verdict="fail", note="Her secret")
    assert cli("labels", "sheet", "spring", name, "--labeller", "ben").code == 0
    path = lab.path / name
    whole = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as parts:
            whole = b"".join(map(parts.read, parts.namelist()))
    assert b"AGENT: Answer" in whole and b"RESULT 1" in whole
    assert [secret for secret in (*SECRETS, "Her secret") if secret.encode() in whole] == []

    notes = ["=1+1", "Mail nora@example.com", *[""] * 6]
    fill(path, label=["Pass", "PASS", "yes", 1, True, " no ", "Defer", ""], note=notes)
    result = cli("labels", "import", name, "--json").json
    assert (result["added"], result["blank"], result["label_sets"]) == (7, 1, ["spring"])
    assert verdicts(lab, drawn) == [*["pass"] * 5, "fail", "defer", None]
    his = lab.labels().query("labeller == 'ben'")
    assert list(his.note[:2]) == ["=1+1", "Mail [EMAIL_1]"] and set(his.label_set) == {"spring"}
    assert "0 labels added" in cli("labels", "import", name).out
    assert "already there" in cli("labels", "sheet", "spring", name).err


def test_yes_to_a_failure_type_is_a_fail(lab):
    drawn = lab.draw(store(lab), 4, question="rude")
    path = lab.label_sheet(drawn, lab.path / "rude.csv", labeller="ben")
    lab.import_labels(fill(path, label=["yes", "0", "fail", "pass"]))
    assert verdicts(lab, drawn) == ["fail", "pass", "fail", "pass"]
    assert read_table(lab.export_labels(lab.path / "all.csv")).texts("label") == ["yes", "no", "yes", "no"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"label": ["pass", "maybe"]}, "row 3: 'maybe' is neither"),
        ({"id": lambda rows: [rows.id[0], "t000"]}, "row 3: the id 't000' is in no label set"),
        ({"id": lambda rows: rows.id[0]}, "row 3: row 2 gives the same answer another label"),
        ({"labeller": ["ben", ""]}, "row 3: it names no labeller"),
        ({"by": "robot"}, "row 2: 'by' is neither"),
    ],
)
def test_a_wrong_row_is_named_and_nothing_is_taken(lab, columns, words):
    path = lab.label_sheet(lab.draw(store(lab), 2), lab.path / "ben.xlsx", labeller="ben")
    with pytest.raises(TideError, match=words):
        lab.import_labels(fill(path, **{"label": ["pass", "fail"]} | columns))
    assert lab.labels().empty


def test_a_models_labels_say_so_there_and_back(lab):
    path = lab.label_sheet(lab.draw(store(lab), 2), lab.path / "bot.csv")
    assert "bot (a model)" in repr(lab.import_labels(fill(path, label="pass"), labeller="bot", by_model=True))
    with pytest.raises(TideError, match="has labelled as a model"):
        lab.import_labels(path, labeller="bot")
    before, exported = lab.labels().drop(columns="at"), lab.export_labels(lab.path / "all.xlsx", run=RUN)
    (lab.path / "labels/labellers/bot.jsonl").unlink()
    lab.import_labels(exported)
    assert lab.labels().drop(columns="at").equals(before) and set(before.by) == {"model"}


def test_an_old_export_does_not_undo_a_later_change_of_mind(lab):
    labeller = lab.label(store(lab), 2, labeller="ana")
    do(labeller, "give", verdict="pass")
    do(labeller, "give", verdict="pass")
    path = lab.export_labels(lab.path / "all.xlsx")
    do(labeller, "give", place=0, verdict="fail")
    assert lab.import_labels(fill(path, label=["pass", "defer"])).added == 1
    assert list(lab.labels().verdict) == ["fail", "defer"]


def test_formulas_stay_text_and_long_traces_stay_whole(lab):
    run = store(lab, [trace(1, "word " * 9000 + "the end")])
    do(lab.label(run, labeller="ana"), "give", verdict="fail", note="=SUM(A1:A9)")
    sheet = openpyxl.load_workbook(lab.label_sheet(run, lab.path / "a.xlsx", labeller="ana")).active
    cells = {head.value: cell for head, cell in sheet.columns}
    assert (cells["note"].value, cells["note"].data_type) == ("=SUM(A1:A9)", "s")
    assert cells["conversation 2"].value.endswith("the end")
    with lab.export_labels(lab.path / "all.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["note"] == "'=SUM(A1:A9)"


def test_a_table_of_your_own_is_read_by_scenario(lab):
    run = store(lab, [trace(1), trace(2), trace(2, "Another.", repeat=1)])
    path = lab.path / "mine.csv"
    path.write_text("Scenario;Verdict;Comment\ns1;FAIL;Curt\ns2;;Not sure\n")
    with pytest.raises(TideError, match="row 3: 's2' has several repeats"):
        lab.import_labels(path, labeller="ana", run=run)
    lab.import_labels(path, labeller="ana", run=f"{RUN}@0")
    rows = lab.labels(run)[["scenario", "verdict", "note"]].to_numpy().tolist()
    assert rows == [["s1", "fail", "Curt"], ["s2", "defer", "Not sure"]]


def test_a_name_typed_another_way_is_the_same_labeller(lab, tmp_path):
    store(lab)
    lab.draw(RUN, 4, among=["zoé", "ben"])
    names = ["Zoé", "zoe\u0301.", "cy", "CY"]
    rows = "".join(f"s{n},fail,{name}\n" for n, name in enumerate(names))
    (file := tmp_path / "own.csv").write_text(f"scenario,label,labeller\n{rows}", encoding="utf-8")
    assert list(lab.import_labels(file, run=RUN).labellers) == ["zoé", "cy"]
    assert lab.import_labels(lab.export_labels(tmp_path / "all.xlsx")).added == 0
