import json
import random
import zipfile
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.exchange.spanned import GIST, as_frame, gist, inference
from tests.exchange.test_logs import HEADER, trajectory
from tide_lab.errors import TideError
from tide_lab.exchange.importing import read_traces
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Message, ModelCall, Score, ToolCall, ToolUse, Trace, Turn, Usage

TEXTS = ["", "Hi", '"quoted"', "[1, 2]", '{"a": 1}', "12", " é😀\n", "=1+1"]


def drawn(draw, number):
    def some(make, most=3):
        return [make() for _ in range(draw.randrange(most + 1))]

    def text():
        return draw.choice(TEXTS)

    def data():
        return draw.choice([text(), {"a": [1, None]}, {}, [], 3.5, False])

    def when():
        return draw.choice([None, datetime(2025, 3, draw.randint(1, 28), tzinfo=UTC)])

    def step():
        named = {"id": draw.choice(["", "c", "d"]), "name": "look", "arguments": data()}
        error = draw.choice([None, "ValueError: no"])
        if draw.random() < 0.5:
            answered = draw.random() < 0.8
            output = draw.choice([None, data()]) if answered else None
            return ToolCall(**named, output=output, answered=answered, error=error, started=when())
        return ModelCall(
            **{
                "model": draw.choice(["", "m"]),
                "role": draw.choice(["agent", "person"]),
                "stand_in": draw.random() < 0.2,
            },
            **{
                "text": text(),
                "thinking": text(),
                "tool_uses": some(lambda: ToolUse(**named), 1),
                "error": error,
            },
            usage=Usage(
                input_tokens=draw.randrange(9),
                output_tokens=draw.randrange(3),
                cache_write_tokens=draw.randrange(2),
            ),
            **{
                "cost_usd": draw.choice([None, 0.0, 0.25]),
                "started": when(),
                "seconds": draw.choice([None, 1.5]),
            },
        )

    def turn():
        user, answer = (draw.choice([None, text()]) for _ in "ua")
        return Turn(user=user, answer=answer, steps=some(step, 4), moment=when(), started=when())

    turns = some(turn)
    return Trace(
        **{
            "scenario": f"s/{number // 2}",
            "repeat": number % 2,
            "turns": turns,
            "system": text(),
            "moment": when(),
        },
        **{"scripted": draw.random() < 0.5, "reward": draw.choice([None, Score(low=0.2, high=0.5)])},
        **{
            "history": some(lambda: Message(role="user", content=text()), 1),
            "files": draw.choice([{}, {"a.md": "A"}]),
        },
        fault=Fault(kind="loop", detail="too long") if not turns or draw.random() < 0.2 else None,
        session=draw.choice([None, "shared"]),
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "name"), [("otlp", None), ("otlp", "a.jsonl"), ("atif", None), ("atif", "a.jsonl")]
)
def test_any_trace_comes_back_as_it_was(lab, kind, name):
    draw = random.Random(1)
    run = lab.import_traces([drawn(draw, number) for number in range(120)], name="a")
    back = list(read_traces(lab.export(run, kind, name and lab.path / name)))
    assert len(back) == 120
    for before, after in zip(run.traces(), back, strict=True):
        assert after.model_dump() == before.model_dump()


def test_exports_hold_the_conversation_without_our_own_fields(lab, load):
    run = lab.import_traces(as_frame(inference()), name="a")
    document = json.loads(lab.export(run, "otlp").read_text())
    for span in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        assert (len(bytes.fromhex(span["traceId"])), len(bytes.fromhex(span["spanId"]))) == (16, 8)
        span["attributes"] = [pair for pair in span["attributes"] if not pair["key"].startswith("tide_lab")]
    assert ParseDict(document, ExportTraceServiceRequest()).resource_spans
    (file,) = lab.export(run, "atif").iterdir()
    bare = json.loads(
        file.read_text(), object_hook=lambda found: {k: v for k, v in found.items() if k != "extra"}
    )
    assert [gist(load(content)[0][0]) for content in (document, bare)] == [GIST] * 2


def test_the_public_run_keeps_its_hashes(lab, shared):
    run = lab.import_traces(shared / "traces/otlp/smol_deep_research_agent.json", name="a")
    for kind in ("otlp", "atif"):
        assert [trace.hash for trace in read_traces(lab.export(run, kind))] == list(run.table.hash)


def test_tables_keep_text_as_text_and_can_be_imported(lab, cli):
    asked = ["=HYPERLINK(A1)", "+1 more", "@sum", "007"]
    lab.import_traces(
        pd.DataFrame({"question": asked, "answer": "-x", "score": [1, 0, 1, 1], "=kind": "=2"}), name="a"
    )
    paths = {
        kind: cli("export", "a", "--format", kind, "--json").json["path"]
        for kind in ("csv", "xlsx", "parquet")
    }
    cells = [cell for row in openpyxl.load_workbook(paths["xlsx"]).active for cell in row]
    assert "=2" in {cell.value for cell in cells} and "f" not in {cell.data_type for cell in cells}
    assert list(pd.read_csv(paths["csv"]).question) == ["'=HYPERLINK(A1)", "'+1 more", "'@sum", "007"]
    for path in paths.values():
        read = [(t.question, t.answer, t.reward.point, t.dimensions["=kind"]) for t in read_traces(path)]
        assert read == [
            (question, "-x", score, "=2") for question, score in zip(asked, [1, 0, 1, 1], strict=True)
        ]


def test_bad_requests_lose_nothing(lab, cli):
    lab.import_traces(pd.DataFrame({"question": ["a", "b"], "answer": "c"}), name="a")
    (lab.path / "kept.json").write_text("mine")
    for arguments, message in [
        (["--format", "oltp"], "did you mean 'otlp'"),
        ([], "name a format"),
        (["--format", "atif", "--out", "runs"], "holds other files"),
        (["--format", "atif", "--out", "kept.json"], "one trajectory only"),
        (["--format", "csv", "--out", "a.xlsx"], "end the name with .csv"),
    ]:
        result = cli("export", "a", *arguments)
        assert result.code == 2 and message in result.err
    assert (lab.path / "kept.json").read_text() == "mine" and not list(lab.path.glob(".*.partial"))


def secrets(draw):
    digits = [4, *(draw.randrange(10) for _ in range(14))]
    luhn = sum(sum(divmod(digit * (2 - place % 2), 10)) for place, digit in enumerate(digits))
    card = "".join(map(str, [*digits, -luhn % 10]))
    return f"{''.join(draw.choices('bcdfgaeiou', k=8))}@example.org", card, str(draw.randrange(10**9, 10**10))


def planted(draw, email, card, account):
    """The same secrets in each format, in every place that takes free text."""
    spaced = " ".join(card[n : n + 4] for n in range(0, 16, 4))

    def text():
        parts = [
            f"Write to {email}.",
            f"Card {draw.choice([card, spaced])}.",
            f"My account number is {account}.",
        ]
        return " ".join(draw.sample(parts, 3))

    data = {"contact": email, "note": text(), email: {"card": int(card), "account_number": account}}
    spans = inference(
        text(),
        text(),
        data,
        trace=account,
        **{"session.id": email, "user.id": email, "metadata": json.dumps(data)},
    )
    spans[2]["attributes"]["tool.name"] = f"GET /users/{email}"
    spans[3]["attributes"][f"eval.{email}.label"] = card
    spans[0]["status"] = {"code": "ERROR", "message": text()}
    said = [
        {"role": "system", "content": text()},
        {"role": "user", "content": text()},
        {"role": "assistant", "content": text()},
    ]
    call = {"tool_call_id": card, "function_name": "pay", "arguments": data}
    step = {"source": "agent", "message": text(), "reasoning_content": text(), "tool_calls": [call]}
    return [
        spans,
        {
            "id": card,
            "projectId": "p",
            "timestamp": "2025-03-31",
            "input": text(),
            "output": text(),
            "tags": [email],
            "metadata": data,
        },
        {
            **HEADER,
            "samples": [
                {
                    "id": email,
                    "messages": said,
                    "target": card,
                    "metadata": data,
                    "error": {"message": text()},
                }
            ],
        },
        trajectory(
            {"source": "user", "message": text()},
            step | {"observation": {"results": [{"content": text()}]}},
            session_id=email,
        ),
        [
            {
                "id": account,
                "question": text(),
                "answer": text(),
                "model": email,
                "account_number": account,
                email: "x",
            }
        ],
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_nothing_planted_reaches_a_stored_file_or_an_export(lab, tmp_path_factory, seed):
    draw, inbox, hidden = random.Random(seed), tmp_path_factory.mktemp("inbox"), []
    for number in range(5):
        hidden += (these := secrets(draw))
        for kind, content in enumerate(planted(draw, *these)):
            (inbox / f"{number}{kind}.json").write_text(json.dumps(content))
    run = lab.import_traces(inbox, name="a")
    assert len(run.rows) == 25
    for kind in ("otlp", "atif", "csv", "xlsx", "parquet"):
        lab.export(run, kind)
    for path in filter(lambda path: path.is_file(), lab.path.rglob("*")):
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as archive:
                text = "".join(archive.read(name).decode() for name in archive.namelist())
        else:
            text = (
                pd.read_parquet(path).to_csv()
                if path.suffix == ".parquet"
                else path.read_text(errors="replace")
            )
        assert [secret for secret in hidden if secret in f"{path.name}{text}".replace(" ", "")] == [], (
            path.name
        )


def test_notes_named_after_a_trajectory_are_not_replaced_with_the_folder(lab):
    run = lab.import_traces([Trace(scenario="a", turns=[Turn(user="Hi", answer="Hello")])], name="a")
    (written,) = lab.export(run, "atif").iterdir()
    notes = written.with_name(f"{written.name}.notes.txt")
    notes.write_text("Mine.")
    with pytest.raises(TideError, match="holds other files"):
        lab.export(run, "atif")
    assert notes.read_text() == "Mine."
