"""Expected tool calls as people type them in a spreadsheet's cell."""

import ast
import json
import re
from typing import Any

_WORDS = {"true": True, "false": False, "null": None}
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")
_NAMES = re.compile(r"[\w.\s,;-]+")


def read_calls(text: str) -> Any:
    """JSON, or `lookup; refund(order="A1", amount=20)`. "none" is no call. Raises ValueError for anything else."""
    if text.casefold() == "none":
        return []
    if _NAMES.fullmatch(text):
        return re.findall(r"[\w.-]+", text)
    for spelling in (text, text.translate(_STRAIGHT)):
        try:
            if spelling.startswith(("[", "{")):
                return json.loads(spelling)
            lines = ast.parse("\n".join(map(str.strip, spelling.splitlines()))).body
            return [_call(node) for line in lines for node in _expressions(line)]
        except (SyntaxError, ValueError, TypeError, RecursionError):
            continue
    raise ValueError(
        'write each call as refund(order="A1", amount=20), with text and dates in quotes, or use JSON'
    )


def _expressions(line: ast.stmt) -> list[ast.expr]:
    if not isinstance(line, ast.Expr):
        raise ValueError
    return line.value.elts if isinstance(line.value, ast.Tuple) else [line.value]


def _call(node: ast.expr) -> dict[str, Any]:
    if isinstance(node, ast.Name):
        return {"name": node.id}
    if not isinstance(node, ast.Call) or node.args or not all(keyword.arg for keyword in node.keywords):
        raise ValueError
    return {"name": ast.unparse(node.func), "arguments": {k.arg: _value(k.value) for k in node.keywords}}


def _value(node: ast.expr) -> Any:
    """A bare word is text."""
    return _WORDS.get(node.id.lower(), node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)
