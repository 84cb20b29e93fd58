"""The main job on real traces, through the commands."""

import json
import re

import pytest

pytestmark = pytest.mark.slow


def test_real_traces_go_from_import_to_a_verdict_of_noise(lab, cli, shared):
    file = shared / "traces/tau-bench/gpt-4o-airline.json"
    shown = cli("import", file, "--name", "tau", "--json").json
    assert [shown[key] for key in ("scenarios", "traces", "tool_calls", "passed", "grader")] == [
        50,
        200,
        1164,
        84,
        "reward",
    ]

    stored = "".join(path.read_text() for path in lab.path.rglob("*") if path.is_file())
    personal = set()
    for record in json.loads(file.read_text()):
        personal |= {part.title() for part in record["info"]["task"]["user_id"].split("_")[:2]}
        for said in record["traj"]:
            fields = r'"(?:first_name|last_name|email|address1|dob)": ?"([^"]+)"'
            personal |= (
                set(re.findall(fields, said.get("content") or "")) if said["role"] == "tool" else set()
            )
    assert len(personal) > 150 and re.findall(rf"\b(?:{'|'.join(map(re.escape, personal))})\b", stored) == []

    rows = cli("check", "tau", "--all", "--json").json
    assert len(rows) == 200 * 13 and {row["status"] for row in rows} == {"pass", "fail", "skip"}

    result = cli("compare", "tau@0", "tau@1", "--json").json
    assert (result["before"], result["after"], result["p_value"]) == (0.42, 0.44, 1)
    assert (len(result["fixed"]), len(result["broken"]), result["warnings"]) == (10, 9, [])
    assert "noise" in result["sentence"] and result["low"] < 0 < result["high"]
