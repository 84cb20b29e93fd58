"""The program of a worker process: imports `module:function`, and calls it for each line of JSON that it reads.

It runs under the agent's own interpreter, which may be older and has no Tide Lab: standard library only.
"""

from __future__ import annotations

import asyncio
import functools
import importlib
import inspect
import json
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

_LIBRARY = (sysconfig.get_path("stdlib"), __file__, "<")


def takes_session(agent: Callable[..., Any]) -> bool:
    """Whether the agent has a `session` parameter that an id would fit, rather than one for a database."""
    try:
        parameter = inspect.signature(agent).parameters["session"]
    except (KeyError, TypeError, ValueError):
        return False
    for_text = parameter.annotation is parameter.empty or "str" in str(parameter.annotation)
    default = parameter.default
    return for_text and (default is None or default is parameter.empty or isinstance(default, str))


def _is_users(file: str) -> bool:
    return "-packages" not in file and not file.startswith(_LIBRARY)


def _skip_bytecode_of_users_code() -> None:
    """Cached bytecode misses an edit of the same size within the same second."""
    cached = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if _is_users(loader.path):
            return loader.source_to_code(loader.get_data(loader.path), loader.path)
        return cached(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _failure(error: BaseException) -> dict[str, str]:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    where = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    while len(getattr(error, "exceptions", ())) == 1:  # a task group wraps the error that matters
        error = error.exceptions[0]  # type: ignore[attr-defined]
    return {"error": f"{type(error).__name__}: {error}", "where": where}


def _main(reference: str, *folders: str) -> None:
    # The protocol gets private copies of the pipes, so that the agent can print, and start programs.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(reply: dict[str, Any]) -> None:
        replies.write(json.dumps(reply).encode() + b"\n")

    here = Path(__file__).resolve().parent
    sys.path[:] = [folders[0], *(path for path in sys.path if Path(path).resolve() != here), *folders[1:]]
    loop = asyncio.new_event_loop()  # one for all turns, since an async client is bound to its first
    asyncio.set_event_loop(loop)
    _skip_bytecode_of_users_code()
    module, _, name = reference.partition(":")
    try:
        home: Any = importlib.import_module(module.removesuffix(".py").replace("/", "."))
        agent = functools.reduce(getattr, name.split("."), home)
    except BaseException as error:
        return send(_failure(error))
    send({})
    for line in requests:
        request = json.loads(line)
        try:
            session = {"session": request["session"]} if takes_session(agent) else {}
            answer = agent(request["messages"], **session)
            if inspect.isawaitable(answer):
                answer = loop.run_until_complete(answer)
            if not isinstance(answer, str):
                raise TypeError(
                    f"the agent returned {type(answer).__name__}; it must return its answer as a str"
                )
            send({"answer": answer})
        except BaseException as error:
            send(_failure(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])
