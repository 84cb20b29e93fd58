import pytest
from typer.testing import CliRunner

import tide_lab as tl
from scenarios.coach import parts, questions
from scenarios.coach.toolbox import TOOLS


@pytest.fixture
def workspace(coach_lab):
    return coach_lab().path


def test_the_questions_use_every_value_of_the_grid_and_only_real_tools():
    scenarios = questions.scenarios({})
    assert len(scenarios) == (parts.FOLDER / "questions.toml").read_text().count("\nturns =")
    cells = {(scenario.dimensions["job"], scenario.dimensions["step"]) for scenario in scenarios}
    assert (len(scenarios), len(cells)) == (100, 70)
    for dimension, values in questions.grid().items():
        assert {scenario.dimensions[dimension] for scenario in scenarios} - {"none"} == set(values)
    needed = {name for scenario in scenarios for either in scenario.tools for name in either.split("|")}
    assert needed == {tool.definition["name"] for tool in TOOLS}


def test_the_defaults_are_those_of_suite_toml(workspace):
    assert tl.Lab(workspace).suite("coach").settings() == parts.DEFAULTS


@pytest.mark.parametrize("setting", parts.DEFAULTS)
def test_an_unknown_version_stops_a_run_before_it_starts(setting):
    with pytest.raises(tl.TideError, match=f"no {setting} 'v9'; choose from"):
        questions.scenarios({setting: "v9"})


def test_a_mistyped_tag_is_named(workspace):
    with (workspace / "scenarios" / "coach" / "questions.toml").open("a") as file:
        file.write('\n[mine]\nturns = ["Hi"]\ntags = { job = "aford" }\n')
    with pytest.raises(tl.TideError, match=r"\[mine\]: unknown job 'aford'"):
        tl.Lab(workspace).run("coach")


@pytest.mark.slow
def test_a_replay_never_reaches_the_ledger_and_an_eval_writes_no_data(workspace):
    lab = tl.Lab(workspace)
    before = lab.run("coach", name="before", settings={"prompt": "v1"})
    with (workspace / "scenarios" / "coach" / "parts.py").open("a") as file:
        file.write("\ndef current():\n    raise AssertionError('a live tool ran')\n")
    after = lab.replay(before, name="after")
    answers = [{trace.scenario: trace.said for trace in run.traces()} for run in (before, after)]
    assert answers[0] == answers[1]
    assert not any(trace.fault for trace in after.traces())
    assert not (workspace / "data" / "coach").exists()


def test_chat_answers_and_carries_on_a_conversation(workspace):
    app = tl.Lab(workspace).suite("coach").resolve("commands:app")
    first = CliRunner().invoke(app, ["chat"], input="Can I afford $5 today?\n\nquit\n")
    assert "safe to spend today" in first.stdout
    assert "stand-in" in first.stderr
    second = CliRunner().invoke(app, ["chat", "--resume", "And $99,000?"])
    assert "$99,000.00" in second.stdout
    [history] = (workspace / "data" / "coach" / "chats").iterdir()
    assert len(history.read_text().splitlines()) == 4
