"""Prints the API reference, from the docstrings of the names that the library declares: `make api`."""

import inspect
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import tide_lab as tl

HEAD = """# API reference

Every name that `import tide_lab as tl` declares. `make api` writes this page from the docstrings, which Shift+Tab shows
in a notebook. [Commands](commands.md) gives each command's Python twin.
"""


def public() -> Iterator[tuple[int, str, Any]]:
    """Each public thing, with the depth of its heading and the name that a user types."""
    for name in sorted(tl.__all__, key=lambda name: (name != "Lab", inspect.ismodule(getattr(tl, name)))):
        yield 2, f"tl.{name}", (thing := getattr(tl, name))
        if inspect.ismodule(thing):
            yield from ((3, f"tl.{name}.{part}", getattr(thing, part)) for part in thing.__all__)
        elif inspect.isclass(thing):
            own = [base for base in thing.__mro__ if base.__module__.startswith("tide_lab")]
            members = {key: value for base in reversed(own) for key, value in vars(base).items()}
            for key, member in sorted(members.items()):
                is_code = inspect.isroutine(member) or isinstance(member, property | cached_property)
                if is_code and not key.startswith(("_", "model_")):
                    yield 3, f"{name}.{key}", getattr(thing, key)


def arguments(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Without `self` and the annotations."""
    parameters = inspect.signature(function).parameters.values()
    return [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]


def docstring(thing: Any) -> str:
    """A class's own text, and then its constructor's."""
    if not inspect.isclass(thing):
        return inspect.getdoc(thing) or ""
    ours = getattr(thing.__init__, "__module__", "").startswith("tide_lab")
    texts = (thing.__doc__, thing.__init__.__doc__ if ours else None)
    return "\n\n".join(inspect.cleandoc(text) for text in texts if text)


def markdown(text: str) -> str:
    """An `Args:` block becomes a list, and an `Example:` block code."""

    def block(match: re.Match[str]) -> str:
        body = inspect.cleandoc("\n" + match[2])
        if match[1].startswith("Example"):
            return f"```python\n{body}\n```\n"
        if match[1] in ("Args", "Attributes"):
            return re.sub(r"^([\w*, ]+?): ", r"- `\1`: ", re.sub(r"\n +", " ", body), flags=re.M) + "\n"
        return f"{match[1]}: {' '.join(body.split())}\n"

    return re.sub(r"^(\w+):\n((?:(?: {4}.*)\n|\n(?= {4}))+)", block, text + "\n", flags=re.M).strip()


def reference() -> str:
    sections = [HEAD]
    for depth, name, thing in public():
        signature = (
            inspect.Signature(arguments(thing)) if inspect.isroutine(thing) and callable(thing) else ""
        )
        is_constant = isinstance(thing, str | dict | tuple | list)
        text = "" if is_constant else markdown(docstring(thing))
        sections.append(f"{'#' * depth} `{name}{signature}`\n\n{text}".strip() + "\n")
    return "\n".join(sections)


if __name__ == "__main__":
    print(reference(), end="")
