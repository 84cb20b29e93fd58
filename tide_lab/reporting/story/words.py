"""`tl.story.words`: plain English for layers, checks and graders, for readers who do not know the terms."""

from collections.abc import Iterable, Sequence

from tide_lab.judging.graders import Grader
from tide_lab.records.layers import IN_WORDS
from tide_lab.records.run import STAND_IN, Run
from tide_lab.reporting.story.pieces import listed

__all__ = ["check", "layer"]

# A change can also be to the model, or to a setting that has no layer.
_PLACES = IN_WORDS | {"model": ("Model", "the model"), "settings": ("Settings", "the agent's settings")}
LAYERS = {name: phrase for name, (_, phrase) in _PLACES.items()}
CHECKS = {
    "figure_grounding": "Gives a money figure that has no source",
    "arithmetic": "Gets a sum wrong",
    "expected_calls": "Does not take the expected actions",
    "right_tool": "Skips a tool that it needed",
    "tool_exists": "Asks for a tool that does not exist",
    "valid_arguments": "Calls a tool in the wrong way",
    "loop_sanity": "Calls a tool over and over",
    "currency_format": "Writes money badly",
    "no_leakage": "Shows the user something internal",
    "account_number": "Shows a whole account number",
    "risky_product": "Advises a risky financial product",
    "whole_answer": "Gives an empty or broken answer",
    "complete_trace": "Crashes, or leaves a turn unanswered",
}


def noun_for(run: Run) -> str:
    """What to call a trace: "conversation" if most have several turns, else "answer"."""
    return "conversation" if 2 * sum(row.turns > 1 for row in run.rows.values()) > len(run.rows) else "answer"


def layer(name: str) -> str:
    """A layer's plain name, such as "Instructions".

    Args:
        name: The layer, such as "prompt".
    """
    return _PLACES[name][0] if name in _PLACES else name.capitalize()


def parts(layers: Iterable[str], whose: str = "the agent's") -> str:
    """Such as "the agent's instructions, tools and data"."""
    return f"{whose} " + listed([layer(name).lower() for name in in_order(layers)], len(LAYERS))


def in_order(layers: Iterable[str]) -> list[str]:
    return sorted(set(layers), key=list(LAYERS).index)


def check(name: str) -> str:
    """What it means to fail a check, such as "Gets a sum wrong".

    Args:
        name: The check, such as "arithmetic".
    """
    return CHECKS.get(name) or f"Fails the check “{name.replace('_', ' ')}”"


def grader_phrase(by: Grader) -> str:
    kind = by.kind
    if kind == "judge":
        if by.stand_in:
            return "a rule-based stand-in for an AI judge"
        return "an AI judge" + (
            " that is certified against people's grades" if by.standing == "certified" else ""
        )
    if by.model_labelled:
        return "a model's labels, not people's"
    return {
        "labels": "people",
        "reward": "the scores that came with the imported file",
        "checks": "automatic checks alone",
        "rubric": "a checklist, applied by code" + (" and a panel of AI judges" if by.standing else ""),
    }[kind]


def warnings(runs: Sequence[Run], by: Grader) -> list[str]:
    """The warnings that belong on a report's first screen."""
    said = []
    answers = any(run.stand_in for run in runs)
    if answers or by.stand_in:
        what = "answers and the grades" if answers and by.stand_in else "answers" if answers else "grades"
        said.append(
            f"The {what} came from an offline stand-in, not a model. These figures say nothing about any real one."
        )
    if by.model_labelled:
        said.append("The grades are model-labelled: no person gave them.")
    if by.standing == "provisional" and by.fingerprint:
        test = "failed its test" if by.stage == "rejected" else "has not yet been certified"
        said.append(f"The grades are provisional: the judge {test} against people's own grades.")
    return [*said, *dict.fromkeys(note for run in runs for note in run.notes if note != STAND_IN)]
