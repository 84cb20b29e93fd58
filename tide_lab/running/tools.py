"""`@tl.tool`: recorded in a live run, answered from the recording in a replay, and untouched elsewhere."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast, overload

from tide_lab.errors import TideError
from tide_lab.running.guard import marked_names, recorder

F = TypeVar("F", bound=Callable[..., Any])


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *, name: str | None = None, writes: bool = False, stub: Any = None, ignore: Iterable[str] = ()
) -> Callable[[F], F]: ...


def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    writes: bool = False,
    stub: Any = None,
    ignore: Iterable[str] = (),
) -> Any:
    """Marks a tool, sync or async, so that a run records it and a replay answers it from the recording.

    Args:
        function: The tool, when the decorator is used without brackets.
        name: What the model calls the tool, if not the function's name.
        writes: Whether it changes anything. Such a tool runs only if the suite lists it in `allow_writes`.
        stub: What answers in place of a tool that writes: a value, or a function of the same arguments.
            By default, `{"ok": True}`.
        ignore: Arguments that are neither recorded nor matched, such as a connection or a context.
    """

    def mark(function: F) -> F:
        tool_name = name or getattr(function, "__name__", None)
        if tool_name is None:
            raise TideError(
                "@tl.tool takes a function; put it directly above the def, under other decorators"
            )
        marked_names.add(tool_name)

        @functools.cache
        def marked_tool() -> Any:
            from tide_lab.running.invocation import Tool

            return Tool(function, tool_name, writes, stub, ignore)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            found = recorder(f"the tool {tool_name}", writes=writes)
            return marked_tool().invoke(found, args, kwargs) if found else function(*args, **kwargs)

        @functools.wraps(function)
        async def call_async(*args: Any, **kwargs: Any) -> Any:
            return await call(*args, **kwargs)

        return cast(F, call_async if inspect.iscoroutinefunction(function) else call)

    return mark(function) if function else mark
