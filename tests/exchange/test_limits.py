import gzip
import io
import json
import random

import pytest

from tests.exchange.spanned import GIST, as_otlp, gist, inference
from tide_lab.errors import TideError
from tide_lab.exchange import json_stream, limits, source
from tide_lab.exchange.importing import read_traces
from tide_lab.exchange.opening import zipfile, zstd


@pytest.fixture
def narrow(monkeypatch):
    for module in (json_stream, source):
        monkeypatch.setattr(module, "WINDOW", 40)


def test_a_narrow_window_reads_what_a_wide_one_does(narrow):
    draw = random.Random(0)

    def value(depth):
        if depth and draw.random() < 0.7:
            items = [value(depth - 1) for _ in range(draw.randrange(5))]
            return draw.choice([items, {f"k{n}": item for n, item in enumerate(items)}])
        return draw.choice([None, True, -1.5e-7, 10**20, 'a "b" \\ é😀 ]}' * draw.randrange(9)])

    for _ in range(200):
        items = [value(3) for _ in range(draw.randrange(6))]
        text = json.dumps(items, indent=draw.choice([None, 2]))
        assert list(json_stream.JsonStream(io.StringIO(text), ()).records()) == items
        with pytest.raises(json_stream.BadJson):
            list(json_stream.JsonStream(io.StringIO(text[: draw.randrange(1, len(text))]), ()).records())


def test_one_long_document_is_read_in_pieces(load, narrow):
    document = as_otlp([*inference(), *inference(trace="t2")])
    pieces = json_stream.JsonStream(io.StringIO(json.dumps(document)), source.LISTS).records()
    assert len(list(pieces)) == 8
    assert [gist(trace) for trace in load(document)[0]] == [GIST] * 2
    lines = json.dumps(document, indent=1).split("\n")
    lines[200] = "oops"
    with pytest.raises(TideError, match="line 201: not valid JSON"):
        load("\n".join(lines))


def test_bombs_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD", 1_000_000)
    filling = b"[" + b" " * 5_000_000
    (tmp_path / "a").write_bytes(gzip.compress(filling))
    (tmp_path / "b").write_bytes(zstd.compress(filling))
    with zipfile.ZipFile(tmp_path / "c", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", filling)
    for name in "abc":
        with pytest.raises(TideError, match="unpacks to over 500 times its size"):
            read_traces(tmp_path / name)


def test_damaged_files_are_named(tmp_path):
    for start in (
        b"\x1f\x8b\x08",
        b"\x28\xb5\x2f\xfd",
        b"PK\x03\x04",
        b"PAR1",
        b"%PDF",
        b"\x89PNG\r\n\x1a\n",
    ):
        (tmp_path / "broken").write_bytes(start + random.Random(0).randbytes(500))
        with pytest.raises(TideError, match="broken"):
            list(read_traces(tmp_path / "broken"))


@pytest.mark.parametrize("lines", [True, False])
def test_a_record_that_is_too_large(load, narrow, monkeypatch, lines):
    monkeypatch.setattr(limits, "MAX_RECORD", 1000)
    with pytest.raises(TideError, match="a record is over the limit"):
        load([{"question": "a", "answer": "b" * size} for size in (1, 1, 2000)], lines=lines)


def test_the_deepest_output_that_is_let_in_can_be_read_back(lab, tmp_path):
    def store(depth):
        path = tmp_path / "deep.json"
        path.write_text(json.dumps(inference(output=json.loads("[" * depth + "]" * depth))))
        return lab.import_traces(path, name=f"d{depth}")

    assert store(100).trace("t1").tool_calls[0].output
    with pytest.raises(TideError, match="trace t1: the JSON is nested too deeply, past the limit of 100"):
        store(101)
    assert not (lab.path / "runs" / "d101").exists()


def test_too_many_spans(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPANS", 3)
    with pytest.raises(TideError, match="trace t1: it is over the limit of 3 spans"):
        load(inference())
