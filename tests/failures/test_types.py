import json
import tomllib

import pytest

import tide_lab as tl
from tests.failures.noted import NOTES, by_scenario, first_round, judged
from tests.labelled import do, store
from tests.loopback import error, message
from tide_lab.failures.labels import taxonomy_of
from tide_lab.labelling.queue import LabelQueue

MODEL = "anthropic:claude-haiku-4-5"


@pytest.fixture
def named(lab):
    """Twins start in the model's reasoning, and stale data in the data."""
    namer = lab.name_failures(first_round(lab), labeller="ana")
    do(namer, "propose")
    for name, layer in (("Twins", "reasoning"), ("Stale", "data")):
        for field, value in (("name", name), ("layer", layer), ("fix", [layer])):
            assert do(namer, "describe", key=namer.state["key"], field=field, value=value) == ""
        do(namer, "accept")
    return namer


def keys(namer):
    return {name: key for key, name in namer.state["types"]}


def test_with_no_taxonomy_notes_are_grouped_by_wording_and_nothing_is_written(lab):
    study = lab.failure_types(first_round(lab))
    found = by_scenario(lab, "one")
    assert found["s0"] == found["s1"] == found["s2"] != found["s3"] == found["s4"] and found["s5"] is None
    assert "pending" in found["s0"].lower() and "nobody has accepted: 2 of 2" in study.notes[0]
    assert "none is traced to a layer" in study.sentence_for() and not (lab.path / "labels/taxonomy").exists()


def test_specification_is_ranked_first_and_a_later_round_is_filed_or_new(lab, named):
    study = lab.failure_types("one")
    assert study.ranking[["type", "failures", "proof"]].to_numpy().tolist() == [
        ["Stale", 2, "live"],
        ["Twins", 3, "replay"],
    ]
    assert study.sentence_for().startswith("2 of 6 failures in one were not the model's reasoning; for 1,")
    judged(lab, "two", [None, "stale", "late", "late", None, None, "stale", "stale"])
    later = lab.failure_types("one,two")
    assert later.of()[["type", "status", "filed_by"]].drop_duplicates().to_numpy().tolist() == [
        ["Stale", "filed", "text"],
        [None, "new", "text"],
    ]
    assert later.rounds.query("type == 'Twins'").failures.tolist() == [3, 0] and later.new_types == []
    assert later.saturation.groupby("run").types.max().tolist() == pytest.approx([3, 4])
    assert list(lab.explore("two", where={"failure_type": "Stale"}).selection.scenario) == ["s1", "s6", "s7"]
    assert len(lab.propose_types("one,two").new_types) == 1
    assert lab.compare("one", "two").failure_types().set_index("failure_type").loc["Twins", "had"] == 3


def test_merging_splitting_filing_and_removing_can_each_be_undone(lab, named):
    start, key = by_scenario(lab, "one"), keys(named)
    do(named, "type", key=key["Stale"])
    do(named, "merge", key=key["Twins"])
    assert set(by_scenario(lab, "one").values()) == {"Twins", None} and named.types[0].formerly == ["Stale"]
    do(named, "split")
    parted = by_scenario(lab, "one")
    assert parted["s3"] == parted["s4"] != parted["s0"] == "Twins"
    do(named, "type", key=key["Twins"])
    do(named, "mark")
    do(named, "mark")
    do(named, "file", name="Holds")
    do(named, "file", key=None)
    assert [by_scenario(lab, "one")[name] for name in ("s0", "s1", "s2")] == ["Holds", "Holds", None]
    do(named, "drop")
    assert "Twins" not in keys(named)
    for _ in range(5):
        do(named, "undo")
    assert by_scenario(lab, "one") == start
    history = taxonomy_of(lab.runs["one"]).history()
    assert [change.version for change in history] == list(range(1, len(history) + 1))
    assert history[-1].what.startswith("Undid: Merged") and history[-1].who == "ana"


def test_two_kernels_and_an_editor_lose_nothing(lab, named):
    path, other, key = lab.path / "labels/taxonomy/no-suite.toml", lab.name_failures("one"), keys(named)
    path.write_text(path.read_text().replace('name = "Stale"', 'name = "Old data"  # Ben prefers this'))
    do(other, "describe", key=key["Stale"], field="watcher", value="check:freshness")
    do(named, "describe", key=key["Stale"], field="definition", value='Says "now" of\nold data to a@b.com')
    stale = tomllib.loads(path.read_text())["types"][key["Stale"]]
    assert (stale["name"], stale["watcher"]) == (
        "Old data",
        "check:freshness",
    ) and "Ben pref" in path.read_text()
    assert stale["definition"].startswith('Says "now" of\nold') and "a@b.com" not in stale["definition"]
    do(other, "type", key=key["Stale"])
    do(other, "drop")
    assert "merged or removed" in do(named, "file", key=key["Stale"])


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('layer = "data"', 'layer = "database"', "layer': Input should be 'prompt'"),
        ('layer = "data"', 'layr = "data"', "unknown key"),
        ('layer = "data"', 'proof = "replay"', "prove a fix to the engine or data live"),
        ('"Stale"', '"twins"', "two types named"),
        ('"Stale"', "Stale", "not valid TOML"),
        ("format = 1", "format = 2", "upgrade"),
    ],
)
def test_a_mistake_in_the_file_is_named(lab, named, old, new, problem):
    path = lab.path / "labels/taxonomy/no-suite.toml"
    path.write_text(text := path.read_text().replace(old, new))
    with pytest.raises(tl.TideError, match=f"no-suite.toml.*{problem}"):
        lab.failures("one")
    assert problem in do(named, "propose") and path.read_text() == text


def test_yes_and_no_labels_follow_a_renamed_type(lab, named):
    queue = LabelQueue(lab.runs["one"], lab.draw("one", only=["s5"], question="Stale"), "ben")
    queue.give(0, "fail")
    do(named, "describe", key=keys(named)["Stale"], field="name", value="Old data")
    assert by_scenario(lab, "one")["s5"] == "Old data"
    assert len(lab.explore("one", where={"failure_type": "Old data"}).selection) == 3
    assert "already a type" in do(named, "describe", key=keys(named)["Twins"], field="name", value="old DATA")


def test_labels_serve_where_no_judge_has_run(lab):
    run = store(lab, judged=False)
    assert "Nothing in secret-run is graded yet" in repr(lab.failure_types(run))
    queue = LabelQueue(run, lab.draw(run, 3), "ana")
    for place, note in enumerate([*NOTES["twin"], ""]):
        queue.give(place, "fail", note)
    study = lab.failure_types(run)
    assert sorted(study.table.status) == ["filed", "filed", "no note"] and "(3 of 20)" in study.notes[-1]


@pytest.mark.slow
def test_a_model_proposes_and_files_but_never_overrules_a_person(lab, server, cli):
    def sorts(*types):
        found = [
            {"name": name, "definition": "So.", "layer": "tool", "notes": notes} for name, notes in types
        ]
        return message(f"```json\n{json.dumps({'types': found})}\n```")

    first_round(lab)
    server.play(message("Sorry."), sorts(("Twins", [1, 2, 99]), ("New", [2, 3, 4]), ("Empty", [])))
    result = cli("failures", "propose", "one", "--model", MODEL, "--json").json
    assert [(row["type"], row["failures"], row["accepted"]) for row in result["ranking"]] == [
        ("Twins", 3, False),
        ("New (2)", 2, False),
    ]
    assert len(json.loads(server.requests[0]["messages"][0]["content"])["notes"]) == 5 and result["new"] == 1
    do(lab.name_failures("one"), "file", name="Rude")
    judged(lab, "two", ["late", "rude"])
    server.play(error(401))
    assert cli("failures", "file", "one", "two", "--model", MODEL).code == 2
    server.play(sorts(("twins", [1]), ("Invented", [2])))
    study = lab.file_failures("one,two", model=MODEL)
    assert study.of()[["type", "filed_by"]].to_numpy().tolist() == [["Twins", "model"], [None, "model"]]
    assert by_scenario(lab, "one")["s5"] == "Rude" and len(study.types) == 3
    judged(lab, "three", ["stale"])
    own = ("failures", "file", "one", "three", "--model", "anthropic:our-own")
    assert cli(*own).code == 2  # its price is not known
    server.play(sorts(("Rude", [1])))
    assert cli(*own, "--price", "0,0").code == 0 and by_scenario(lab, "three") == {"s0": "Rude"}


def test_the_sample_is_model_labelled_and_an_edit_leaves_it_as_shipped(lab, cli):
    lab.init()
    assert "0 labelled by people, 60 model-labelled only" in cli("labels", "sets").out
    labels, drawn = lab.labels("sample-round-1"), lab.workspace.labels.sets()["sample-60"]
    assert set(labels.hash) == {item.hash for item in drawn.items} and set(labels.by) == {"model"}
    assert drawn.items == lab.draw("sample-round-1", 60).items and labels.note.all()
    before, shipped = lab.failures("sample-round-1"), lab.path / "labels/sample/taxonomy/coach.toml"
    assert set(before.filed_by) == {"model"} and before.layer.notna().all()
    text, namer = shipped.read_text(), lab.name_failures("sample-round-1")
    do(namer, "accept")
    after = lab.failures("sample-round-1")
    assert after.type.equals(before.type) and set(after.filed_by) == {"model", "person"}
    assert shipped.read_text() == text and "labels/taxonomy/coach.toml" in namer.head
    watchers = {f"judge:{name}" for name in lab.suite("coach").config.judges}
    watchers |= {f"check:{name}" for name in lab.check("sample-round-1").check}
    assert {kind.watcher for kind in namer.types} <= {"nothing", *watchers}


def test_a_taxonomy_that_overwhelms_the_parser_is_named(lab):
    lab.init()
    (lab.path / "labels/taxonomy").mkdir()
    (lab.path / "labels/taxonomy/coach.toml").write_text(f"version = {'9' * 5000}")
    with pytest.raises(tl.TideError, match=r"coach\.toml .*huge number"):
        lab.failures("sample-round-1")
