"""Inspect logs, ATIF trajectories and plain tables."""

import json

import pandas as pd
import pytest

from tide_lab.errors import TideError
from tide_lab.exchange.importing import read_traces
from tide_lab.exchange.opening import zipfile

HEADER = {
    "version": 2,
    "status": "success",
    "eval": {"task": "sums", "model": "m", "scorers": [{"name": "match"}]},
}


def sample(name, value, epoch=1):
    asks = {
        "id": "r1",
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "c", "function": "add", "arguments": {"a": 1}}],
    }
    failed = {
        "role": "tool",
        "tool_call_id": "c",
        "function": "add",
        "content": "",
        "error": {"message": "no b"},
    }
    reply = {
        "id": "r2",
        "role": "assistant",
        "content": [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "3"}],
    }
    usage = {"input_tokens": 10, "input_tokens_cache_read": 5, "output_tokens": 3, "total_tokens": 18}
    events = [
        {"event": "model", "output": {"choices": [{"message": {"id": n}}], "usage": usage}}
        for n in ("r1", "r2", "grader")
    ]
    return {
        **{"id": name, "epoch": epoch, "events": events, "attachments": {"abc": "1 + 2?"}},
        "messages": [{"role": "user", "content": "attachment://abc"}, asks, failed, reply],
        "scores": {"style": {"value": {"tone": 0.25}}, "match": {"value": value}},
    }


SAMPLES = [sample(1, "C"), sample(1, "I", 2), sample(2, "P"), sample(10, float("nan"))]


@pytest.mark.parametrize("packing", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspect(tmp_path, packing):
    path = tmp_path / "log"
    path.write_text(json.dumps({**HEADER, "samples": SAMPLES}))
    if packing:
        with zipfile.ZipFile(path, "w", packing) as archive:
            for one in reversed(SAMPLES):
                archive.writestr(f"samples/{one['id']}_epoch_{one['epoch']}.json", json.dumps(one))
            archive.writestr("header.json", json.dumps(HEADER))
    traces = list(read_traces(path))
    assert [(t.scenario, t.repeat, t.reward and t.reward.point) for t in traces] == [
        ("1", 0, 1),
        ("1", 1, 0),
        ("2", 0, 0.5),
        ("10", 0, None),
    ]
    first = traces[0]
    assert (first.question, first.answer, first.tool_calls[0].error) == ("1 + 2?", "3", "no b")
    assert [(call.usage.input_tokens, call.thinking) for call in first.model_calls] == [(15, ""), (15, "Hm")]
    assert {t.reward.point for t in read_traces(path, score="style.tone")} == {0.25}


def test_an_unfinished_inspect_log_and_a_crashed_sample_have_no_score(load):
    traces, imported = load({**HEADER, "status": "cancelled", "samples": SAMPLES})
    assert not any(trace.reward for trace in traces) and "was cancelled" in imported.notes[0]
    (trace,), _ = load({**HEADER, "samples": [{"id": 1, "input": "Hi", "error": {"message": "no sandbox"}}]})
    assert (trace.reward, trace.fault.is_agents) == (None, False)


def trajectory(*steps, **more):
    return {
        "schema_version": "ATIF-v1.7",
        "agent": {"name": "a", "model_name": "m"},
        "steps": list(steps),
        **more,
    }


def test_atif_with_a_subagent_and_a_continuation(tmp_path):
    calls = [{"tool_call_id": n, "function_name": "run", "arguments": {"n": n}} for n in "ab"]
    results = [
        {"source_call_id": "b", "content": [{"type": "text", "text": "B"}]},
        {
            "source_call_id": "a",
            "content": "A",
            "subagent_trajectory_ref": [{"trajectory_id": "s"}, {"trajectory_path": "../x.json"}],
        },
    ]
    user = {"source": "user", "message": "Go"}
    works = {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}}
    inner = trajectory(
        {"source": "agent", "message": "Inner", "metrics": {"prompt_tokens": 5}}, trajectory_id="s"
    )
    ends = {"source": "agent", "message": "Done", "observation": {"results": [{"content": "$"}]}}
    folder = tmp_path / "logs"
    folder.mkdir()
    (tmp_path / "x.json").write_text(json.dumps(inner))
    first = trajectory(user, works, subagent_trajectories=[inner], continued_trajectory_ref="t.cont-1.json")
    (folder / "t.json").write_text(json.dumps(first))
    (folder / "t.cont-1.json").write_text(json.dumps(trajectory({**user, "is_copied_context": True}, ends)))
    (trace,) = imported = read_traces(folder)
    assert [(turn.user, turn.answer) for turn in trace.turns] == [("Go", "Done"), ("(observation) $", None)]
    assert [call.output for call in trace.tool_calls] == ["A", "B"]
    assert [call.role for call in trace.model_calls] == ["agent", "subagent", "agent"]
    assert list(imported.skipped.values()) == [1, 1]


@pytest.mark.slow
def test_public_logs(shared, cli):
    folder = shared / "traces"
    scored = cli("import", folder / "inspect/popularity.eval", "--name", "a", "--json").json
    cancelled = cli("import", folder / "inspect/popularity.json", "--name", "b", "--json").json
    assert (scored["traces"], scored["passed"], cancelled["traces"], cancelled["pass_rate"]) == (
        10,
        8,
        3,
        None,
    )
    assert [len(trace.tool_calls) for trace in read_traces(folder / "atif")] == [2, 0]


def test_a_table_however_it_is_saved(load, tmp_path):
    frame = pd.DataFrame(
        {"id": ["a", "b", "c"], "input": ["One?", "Two?", "Three?"], "output": ["1", "Zwölf", "3"]}
    )
    frame = frame.assign(score=[1, 0.5, None], topic=["x", "y", "x"])
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    typed = "Results, March\n\nID;Question ;ANSWER;Score;topic\n"
    typed += "a;One?;1;Pass;x\n;;;;\nb;Two?;Zwölf;0,5;y\nc;Three?;3;n/a;x\n"
    for traces in (
        load(typed, encoding="cp1252")[0],
        load(frame.to_json(orient="records", lines=True))[0],
        *map(read_traces, (frame, tmp_path / "t.xlsx", tmp_path / "t.parquet")),
    ):
        assert [
            (t.scenario, t.question, t.answer, t.reward and t.reward.point, t.dimensions) for t in traces
        ] == [
            ("a", "One?", "1", 1, {"topic": "x"}),
            ("b", "Two?", "Zwölf", 0.5, {"topic": "y"}),
            ("c", "Three?", "3", None, {"topic": "x"}),
        ]


def test_a_table_on_another_scale_is_refused_until_it_is_mapped(load):
    text = "question,answer,score\na,b,1\nc,d,4\n"
    with pytest.raises(TideError, match="row 3, column 'score': '4' is not a score from 0 to 1"):
        load(text)
    toml = '[import]\nquestion = "question"\nanswer = "answer"\nreward = "score"\nreward_range = [1, 5]'
    assert [trace.reward.point for trace in load(text, toml)[0]] == [0, 0.75]
