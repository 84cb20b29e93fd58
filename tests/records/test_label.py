import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tide_lab.records.label import Label, LabelStore


def label(labeller, verdict, **more):
    fields = {"hash": "h", "by": "person", "run": "r", "scenario": "s"} | more
    return Label(labeller=labeller, verdict=verdict, **fields)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([("ana", "fail", {}), ("ana", "pass", {})], (True, "person")),
        ([("ana", "fail", {}), ("ben", "pass", {})], (None, "person")),
        ([("ana", "fail", {}), ("ben", "defer", {})], (False, "person")),
        ([("ana", "fail", {}), ("bot", "pass", {"by": "model"})], (False, "person")),
        ([("ana", "fail", {}), ("ana", "withdrawn", {}), ("bot", "pass", {"by": "model"})], (True, "model")),
        ([("ana", "pass", {"ruling": True}), ("ana", "fail", {}), ("ben", "pass", {})], (True, "person")),
        ([("ana", "pass", {"ruling": True}), ("ana", "fail", {}), ("ben", "fail", {})], (False, "person")),
        ([("ana", "pass", {}), ("ana", "fail", {"question": "rude"})], (True, "person")),
    ],
)
def test_what_labels_come_to(tmp_path, said, expected):
    store = LabelStore(tmp_path)
    store.add(label(name, verdict, **more) for name, verdict, more in said)
    standard = store.standard()["h"]
    assert (standard.passed, standard.by) == expected and len(store.history()) == len(said)


def test_each_name_has_a_file_of_its_own_and_files_merge_by_copying(tmp_path):
    names = ["ana", "Ana", "../ana", "安娜"]
    LabelStore(tmp_path / "theirs").add(label(name, "pass") for name in names)
    assert len(list(tmp_path.glob("theirs/labellers/*.jsonl"))) == 4
    shutil.copytree(tmp_path / "theirs", tmp_path / "mine/copied")
    assert {x.labeller for x in LabelStore(tmp_path / "mine").latest()} == set(names)


def test_writers_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: LabelStore(tmp_path).add([label("ana", "pass", hash=str(n))]), range(40)))
    assert len(LabelStore(tmp_path).latest()) == 40
