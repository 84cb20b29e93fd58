"""Every release must open format_1/ whole, and refuse each of its records when it claims a newer format.

If one of these fails, mend the product. The folder is never made again or edited.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import tide_lab as tl
from tests.loopback import message
from tide_lab.failures.attribution.records import Attributed
from tide_lab.failures.taxonomy import Change
from tide_lab.judging.rubrics.records import KeptGrade, Panel, Ruling
from tide_lab.nightly.records import Night
from tide_lab.records import files
from tide_lab.records.base import FORMAT
from tide_lab.records.label import Label, LabelSet
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.spend import Spend, total_spent
from tide_lab.records.standing import Step
from tide_lab.records.thumb import Thumb
from tide_lab.records.trace import Trace
from tide_lab.records.verdict import JudgeIdentity, Judging, SentBatch, Verdict
from tide_lab.running.production import Seals
from tide_lab.suites.reviews import Draft, Review

OLD = Path(__file__).with_name("format_1")
CALL = (10 * 1 + 5 * 5) / 1e6
FINGERPRINT = "?" * 16
KINDS = {
    "runs/*/run.json": RunInfo,
    "runs/*/traces.jsonl": Trace,
    "runs/*/unfinished.jsonl": Trace,
    "runs/*/spend.jsonl": Spend,
    "runs/*/judgings.jsonl": Judging,
    "runs/*/panels.jsonl": Panel,
    "runs/*/rubric.jsonl": KeptGrade,
    "runs/*/attribution-*.json": Attributed,
    "runs/*/seals/*.json": Seals,
    "runs/.nights/*/*.json": Night,
    "labels/labellers/*.jsonl": Label,
    "labels/sets/*.json": LabelSet,
    "labels/taxonomy/*.jsonl": Change,
    "labels/thumbs.jsonl": Thumb,
    f"labels/verdicts/{FINGERPRINT}.json": JudgeIdentity,
    f"labels/verdicts/{FINGERPRINT}.jsonl": Verdict,
    "labels/verdicts/standing.jsonl": Step,
    "labels/verdicts/rulings.jsonl": Ruling,
    "labels/verdicts/spend/*.jsonl": Spend,
    "labels/verdicts/batches/*.json": SentBatch,
    "scenarios/*/drafts.jsonl": Draft,
    "scenarios/*/reviews.jsonl": Review,
}


@pytest.fixture
def lab(tmp_path):
    return tl.Lab(shutil.copytree(OLD, tmp_path, dirs_exist_ok=True))


def within(stored, read):
    """A later release may add fields, but may not drop or change one."""
    if isinstance(stored, dict):
        return all(key in read and within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(within, stored, read))
    return stored == read


def test_every_field_of_every_record_is_read():
    seen = set()
    for pattern, kind in KINDS.items():
        paths = list(OLD.glob(pattern))
        assert paths, pattern
        seen.update(paths)
        for path in paths:
            for text in path.read_bytes().splitlines() if path.suffix == ".jsonl" else [path.read_bytes()]:
                read = files.parse(kind, text, str(path)).model_dump(mode="json")
                assert within(json.loads(text), read | {"format": 1}), path
    assert {path for part in ("runs", "labels") for path in (OLD / part).rglob("*.json*")} <= seen


def test_the_runs_and_their_grades(lab):
    summaries = {name: run.summary() for name, run in lab.runs.items()}
    found = {name: (s.kind, s.status, s.traces, s.grader, s.pass_rate) for name, s in summaries.items()}
    assert len(found) == 11
    assert found["before"] == ("live", "complete", 10, "judge", 0.6)
    assert found["after"] == ("replay", "complete", 10, "judge", 0.8)
    assert found["stopped"][1:3] == ("incomplete", 2) and summaries["stopped"].pass_rate is None
    assert found["essays"] == ("live", "complete", 3, "rubric", pytest.approx(1.75 / 3))
    assert (found["recorded"][0], lab.runs["imported"].summary("reward").pass_rate) == ("production", 0.5)
    assert (summaries["before"].cost_usd, summaries["after"].replay["exact"]) == (
        pytest.approx(10 * CALL),
        10,
    )
    assert lab.runs["stopped"].info.stopped.kind == "outage"
    compared = lab.compare("before", "after")
    assert (compared.fixed, compared.broken, compared.layers) == (["s0", "s1"], [], ["prompt"])
    assert list(lab.rubric("essays").query("item == 'kind'").decided_by) == ["panel", "ruling", "panel"]
    assert lab.regrade("essays").moved == []


def test_the_labels_and_what_was_learnt(lab):
    labels = lab.labels("before")
    assert sorted(labels.verdict) == ["defer", *["fail"] * 4, *["pass"] * 6]
    assert lab.runs["before"].summary("labels").passed == 6
    assert list(lab.workspace.labels.sets()) == ["first", "shop-2026-01-06"]
    assert lab.judges("shop")[["stage", "current"]].to_numpy().tolist() == [["rejected", True]]
    assert list(lab.failures("before").type) == ["Ignores order"] * 4
    assert lab.thumbs("recorded")[["thumb", "comment"]].to_numpy().tolist() == [["down", "Too curt."]]
    assert list(lab.attribution("before", "after").table.finding) == ["one"]
    (night,) = lab.nights()
    assert (night.outcome, night.steady, night.cost_usd) == ("fine", 6, pytest.approx(30 * CALL))
    assert list(lab.design("shop").table.status).count("rejected") == 1
    store = lab.workspace.verdicts
    (batch,) = store.batches(lab.judges("shop").fingerprint[0])
    assert batch.hashes and set(batch.hashes) == set(lab.runs["imported"].table.hash)
    assert total_spent(store.folder / "spend" / batch.ledger) == batch.reserved_usd > 0


@pytest.mark.slow
def test_the_work_goes_on_without_paying_again(lab, server):
    with pytest.warns(tl.TideWarning, match="a batch .* is waiting"):
        assert lab.judge(["before", "after"]).complete
    assert lab.judge("essays").complete and not server.requests
    server.play(message("It came to $12.50."))
    assert (lab.resume("stopped").status, len(server.requests)) == ("complete", 1)
    replay = lab.replay("before", only="s9")
    assert (replay.table.replay[0], replay.table.hash[0]) == ("exact", lab.runs["before"].trace("s9").hash)


def test_the_coachs_ledger_and_chat(lab):
    from scenarios.coach.commands import _read
    from scenarios.coach.ledger import Ledger

    folder = lab.path / "data" / "coach"
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as database:
        database.executescript((folder / "ledger.sql").read_text())
    with closing(Ledger(folder / "ledger.sqlite")) as ledger:
        books = ledger.books(date(2026, 1, 31))
    assert [(account.name, account.balance) for account in books.accounts] == [("Main", 194_575)]
    assert [(row.day.day, row.cents) for row in books.transactions] == [(2, 200_000), (13, -5_425)]
    (chat,) = folder.glob("chats/*.jsonl")
    assert [said["role"] for said in _read(chat)] == ["user", "assistant"]


def test_the_household_attempt_and_its_kept_grade(lab):
    from scenarios.household.grading.attempt import Log

    run = lab.runs["household"]
    (trace,), (kept,) = run.traces(), files.read_lines(KeptGrade, run.folder.path / "rubric.jsonl")
    log = Log.parse(trace.files["log.jsonl"])
    assert (log.world, len(log.opened), log.released) == ("1f30a99ed880", 105, {}) and trace.files["plan.md"]
    assert (kept.low, kept.high) == pytest.approx((0.787, 0.909), abs=1e-3)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("runs/before/run.json", "show before"),
        ("runs/stopped/run.json", "run shop --name stopped"),
        ("runs/stopped/traces.jsonl", "resume stopped"),
        ("runs/stopped/spend.jsonl", "resume stopped"),
        ("runs/before/judgings.jsonl", "show before"),
        ("runs/essays/panels.jsonl", "show essays"),
        ("runs/.nights/shop/*.json", "nightly"),
        (f"labels/verdicts/{FINGERPRINT}.jsonl", "judge before"),
        ("labels/verdicts/standing.jsonl", "show before"),
        ("labels/verdicts/rulings.jsonl", "show essays"),
        ("labels/labellers/script.jsonl", "show before --grader labels"),
        ("labels/taxonomy/shop.toml", "failures rank before"),
    ],
)
def test_a_newer_format_is_refused_and_left_as_it_is(lab, cli, server, pattern, command):
    def records():
        return {
            path: path.read_bytes() for path in lab.path.rglob("*") if re.match(".json|.toml", path.suffix)
        }

    shutil.rmtree(lab.path / "labels/verdicts/batches")  # which would add a warning
    paths = list(lab.path.glob(pattern))
    for path in paths:
        newer = re.sub(rb"(format\W+)1\b", rb"\g<1>%d" % (FORMAT + 1), path.read_bytes())
        path.write_bytes(newer)
    before, ended = records(), cli(*command.split())
    assert ended.code == 2 and any(ended.err.startswith(f"Error: {path}") for path in paths), ended.err
    assert f"format {FORMAT + 1}" in ended.err and "upgrade" in ended.err
    assert records() == before and not server.requests
