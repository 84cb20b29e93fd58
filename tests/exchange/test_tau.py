import re
from datetime import date

import pytest

from tide_lab.exchange.importing import read_traces
from tide_lab.masking.masker import mask_trace
from tide_lab.masking.rules import MaskingRules

pytestmark = pytest.mark.slow


def test_a_person_known_from_one_trace_is_masked_in_all(load):
    task = {"actions": [{"kwargs": {"first_name": "Nora", "dob": "1988-03-07"}}]}
    said = [{"role": "user", "content": "For Nora, March 7, 1988"}]
    (_, second, crashed), imported = load(
        [
            {"task_id": 0, "trial": 0, "reward": 1.0, "info": {"task": task}, "traj": said},
            {"task_id": 1, "trial": 2, "reward": 0.0, "info": {}, "traj": said},
            {"task_id": 2, "trial": 0, "reward": 0.0, "info": {"error": "Overloaded"}, "traj": []},
        ]
    )
    assert (second.scenario, second.repeat, second.reward.point) == ("1", 2, 0)
    assert second.question == "For [NAME_1], [DOB_1]"
    assert (crashed.reward, crashed.fault.kind, imported.format) == (None, "outage", "tau-bench")


def test_tau_bench(shared):
    path = shared / "traces/tau-bench/gpt-4o-airline.json"
    traces = list(read_traces(path))
    assert len({(trace.scenario, trace.repeat) for trace in traces}) == len(traces) == 200
    assert sum(call.answered for trace in traces for call in trace.tool_calls) == 1164
    assert sum(trace.reward.point for trace in traces) == 84
    assert all(mask_trace(trace, MaskingRules()) == trace for trace in traces)

    # What is personal is read off the raw text here, by none of the code under test.
    raw = path.read_text().replace('\\"', '"')
    stored = "\n".join(trace.model_dump_json() for trace in traces).replace("\\n", " ")
    stored = re.sub(r'"call_\w+"', "", stored)

    def values(field):
        return set(re.findall(rf'"(?:{field})": ?"([^"]+)"', raw))

    names = {name.lower() for name in values("first_name|last_name")}
    names |= {part for handle in values("user_id") for part in handle.split("_") if part.isalpha()}
    assert len(names) > 50
    assert {word for word in re.findall("[A-Za-z]+", stored) if word.lower() in names} == {"MIA"}  # Miami
    born = [date.fromisoformat(day) for day in values("dob")]
    spelt = {f"{day:%B} {day.day}, {day.year}" for day in born}
    assert not [
        value for value in values("email|address1|address2|zip|dob|user_id") | spelt if value in stored
    ]
    assert "@" not in stored


def test_tau2(shared):
    traces = list(read_traces(shared / "traces/tau2-bench/airline_claude-sonnet-4-5.json"))
    assert (len(traces), sum(trace.reward.point for trace in traces)) == (50, 36)
    assert sum(call.answered for trace in traces for call in trace.tool_calls) == 371
    assert sum(trace.cost_usd for trace in traces) == pytest.approx(14.4432, abs=1e-4)
    assert traces[0].turns[0].user is None and "Policy" in traces[0].system
    assert traces[0].model_calls[-1].usage.input_tokens > 0
