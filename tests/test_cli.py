import subprocess
import sys

import pytest

from tests.loopback import error

SHOWN = {
    "status",
    "scenarios",
    "traces",
    "tool_calls",
    "grader",
    "unscored",
    "passed",
    "pass_rate",
    "cost_usd",
}


@pytest.mark.slow
def test_a_new_suite_goes_through_the_whole_loop_as_laid_out(cli):
    assert cli("new", "shop").code == 0
    ran = cli("run", "shop", "--name", "a", "--repeats", 2, "--json")
    assert (
        ran.code == 0
        and ran.json.keys() >= SHOWN
        and (ran.json["traces"], ran.json["pass_rate"]) == (6, None)
    )
    assert cli("replay", "a", "--name", "b", "--set", "tone=7", "--json").json["replay"] == {"exact": 6}
    assert cli("compare", "a", "b").code == 1
    assert cli("judge", "a", "b").code == 0
    assert cli("compare", "a", "b", "--json").json["settings"] == {"tone": ["brief", "7"]}
    assert set(cli("check", "b", "--json").json[0]) == {"scenario", "repeat", "check", "status", "detail"}
    assert [run["passed"] for run in cli("runs", "--json").json] == [6, 6]
    assert "stand-in" in cli("show", "a").out and "95% interval" in cli("show", "a", "--grader", "checks").out


def test_json_is_alone_on_standard_output_whatever_the_agent_prints(cli, make_suite):
    make_suite("print('loading')\ndef agent(messages):\n    print('thinking')\n    return ''")
    result = cli("run", "shop", "--name", "r", "--json")
    assert result.json["passed"] == 0 and "thinking" in result.err
    assert (cli("check", "r").code, cli("check", "r", "--gate", "whole_answer").code) == (0, 1)


@pytest.mark.slow
def test_an_incomplete_run_exits_1_and_a_bad_key_2(cli, make_suite, server):
    make_suite("def agent(messages): return tl.model().ask(messages).text")
    assert (
        cli("run", "shop", "--name", "r", "--model", "anthropic:claude-haiku-4-5", "--max-cost", 0).code == 1
    )
    assert cli("show", "r").code == 1
    server.play(error(401))
    stopped = cli("resume", "r", "--max-cost", 1, "--json")
    assert (stopped.code, stopped.json["pass_rate"]) == (2, None) and "check the API key" in stopped.err


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("run shoq", "did you mean 'shop'"),
        ("run shop --set tone", "KEY=VALUE"),
        ("run shop --model openai:x --price 3", "two numbers"),
        ("show nothing", "no run 'nothing'"),
        ("import nowhere.json", "nowhere.json"),
        ("new shop", "already exists"),
        ("new run", "is a command"),
        ("shop", "no commands of its own"),
        ("report round", "no notebook 'round'"),
        ("report round_comparison -p before", "-p KEY VALUE"),
        ("report round_comparison -p befor a", "did you mean 'before'"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, arguments, complaint):
    cli("new", "shop")
    result = cli(*arguments.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1) and complaint in result.err


def test_the_workspace_is_found_from_a_folder_within_it(lab, cli, monkeypatch):
    monkeypatch.chdir(lab.new("shop"))
    cli("run", "shop", "--name", "r")
    assert list(lab.runs) == ["r"]


def test_importing_the_library_and_asking_for_help_load_nothing_heavy():
    code = """
import sys, tide_lab as tl, tide_lab.cli
tl.tool(len)([]), tl.now(), tl.settings()
print({"pandas", "numpy", "pydantic", "anthropic", "altair"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
