"""The offline stand-in: it gives the agent a scripted planner's commands, then its plan. It never reads the task."""

import shlex
import threading
from functools import cache

import tide_lab as tl

from ..planners.play import PLANNERS, play
from ..service.household import Household
from .cases import world_folder

_lock = threading.Lock()


def respond(request: tl.Request) -> tl.Reply:
    settings = tl.settings()
    with _lock:
        replies = _scripted_replies(settings["player"], settings["world"])
    text, uses = replies[sum(message["role"] == "assistant" for message in request.messages)]
    return tl.Reply.of(text, uses)


@cache
def _household(world: str) -> Household:
    return Household(world_folder(world))


@cache
def _scripted_replies(planner: str, world: str) -> list[tuple[str, list[tuple[str, dict[str, str]]]]]:
    """A planner calls `laptop` itself, so it is run once beforehand to collect its commands."""
    household, commands = _household(world), []
    _, attempt = household.start()

    def laptop(argv: list[str]) -> str:
        commands.append(("laptop", {"command": shlex.join(argv)}))
        return household.run(attempt, argv).text

    plan = play(planner, laptop, household.world.folder)
    done = f"The plan is saved. It is the work of a script, not of a model: {PLANNERS[planner]}."
    return [("", commands), ("", [("save_plan", {"text": plan})]), (done, [])]
