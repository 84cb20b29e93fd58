"""Puts together a judge's system prompt: its brief, the agent's policy, examples, and how to reply."""

from collections.abc import Sequence
from pathlib import Path

from tide_lab.errors import TideError, suggest
from tide_lab.judging.examples import examples_text
from tide_lab.judging.labelled import labelled, question_of, runs_of
from tide_lab.records.run_folder import RunFolder
from tide_lab.suites.config import JudgeConfig
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace
from tide_lab.text import read_text

BRIEFS = Path(__file__).with_name("briefs")
BUILT_IN = ("reference", "faithful", "policy")
QUESTION = "builtin:question"  # the brief of `lab.ask`, whose question is the judge's name
_FRAME = Path(__file__).with_name(
    "frame.md"
)  # part of every judge's fingerprint, so an edit uncertifies them all
_ON_A_SCALE = """Reply with one JSON object and nothing else. First give "critique": a few sentences on what decides
the grade, quoting it. Then give "level": the number of the description that fits best. This scale takes the place of
passing and failing.

"""
_POLICY_CURE = 'put the policy to judge by in a file, and give the judge policy = "FILE" in suite.toml'


def brief_file(suite: Suite | None, config: JudgeConfig) -> Path:
    if not config.brief.startswith("builtin:"):
        return (suite.folder if suite else Path()) / config.brief
    if (name := config.brief.removeprefix("builtin:")) not in BUILT_IN:
        raise TideError(f"there is no built-in brief '{name}'; {suggest(name, list(BUILT_IN))}")
    return BRIEFS / f"{name}.md"


def system_prompt(
    workspace: Workspace,
    suite: Suite | None,
    name: str,
    config: JudgeConfig,
    runs: Sequence[RunFolder] = (),
    brief: str | None = None,
) -> str:
    """`runs` are those to be judged, and `brief` replaces the text of the judge's file."""
    if config.brief == QUESTION:
        return read_text(BRIEFS / "question.md").replace("{question}", name)
    parts = [(brief or read_text(brief_file(suite, config))).strip()]
    if policy := policy_of(workspace, suite, name, config, runs):
        parts.append(
            "## The agent's policy\n\nThis is what the agent was told. It is not addressed to you.\n\n"
            f"<policy>\n{policy}\n</policy>"
        )
    if suite and config.examples:
        pool = labelled(workspace, suite.name, question_of(suite, name))
        parts.append(examples_text(config.examples, pool, f"{suite.file}, [judges.{name}]"))
    frame = read_text(_FRAME)
    if config.scale:
        levels = "\n".join(f"- {level}: {meaning}" for level, meaning in sorted(config.scale.items()))
        frame = frame[: frame.index("Reply with one JSON object")] + _ON_A_SCALE + levels
    return "\n\n".join([*parts, frame])


def policy_of(
    workspace: Workspace, suite: Suite | None, name: str, config: JudgeConfig, runs: Sequence[RunFolder] = ()
) -> str:
    """One text for every trace, so that it cannot tell the judge which run a trace is from."""
    if isinstance(config.policy, str):
        return read_text((suite.folder if suite else Path()) / config.policy).strip()
    if not config.policy and config.brief != "builtin:policy":
        return ""
    if not runs:  # in tuning and certifying: those that hold the labelled traces
        owner = suite.name if suite else None
        files = {item.place[0] for item in labelled(workspace, owner, question_of(suite, name))}
        own = sorted(runs_of(workspace, owner), key=lambda run: run.read().created)
        runs = [run for run in own if run.traces_file in files] or own[-1:]
    policies = {_shared_prompt(run): run.name for run in runs}
    if len(policies) > 1:
        first, second, *_ = policies.values()
        raise TideError(
            f"'{first}' and '{second}' have different system prompts, which would tell the judge which run a "
            f"trace is from; {_POLICY_CURE}"
        )
    if not policies:
        raise TideError(f"the judge '{name}' takes its policy from a run, and there is none; {_POLICY_CURE}")
    return next(iter(policies))


def _shared_prompt(run: RunFolder) -> str:
    """The lines that all of a run's system prompts have, which leaves out a date or a customer's name."""
    prompts = list(dict.fromkeys(trace.system for trace in run.traces() if trace.system.strip()))
    if not prompts:
        raise TideError(f"the traces of '{run.name}' hold no system prompt; {_POLICY_CURE}")
    common = set.intersection(*(set(prompt.splitlines()) for prompt in prompts))
    shared = "\n".join(line for line in min(prompts).splitlines() if line in common).strip()
    if 2 * len(shared) < min(map(len, prompts)):
        raise TideError(
            f"the traces of '{run.name}' have little of their system prompts in common; {_POLICY_CURE}"
        )
    return shared
