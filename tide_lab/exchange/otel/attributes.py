"""A span's attributes as one flat dict, however they were nested, typed or printed."""

import ast
import re
from typing import Any

from tide_lab.exchange.values import at, parsed

# An attribute that holds someone's data, which keeps its shape; and one that holds more attributes.
_DATA = re.compile(
    r"(?:value|arguments|json_schema|parameters|metadata|result|content|args|llm_request|_response|definitions"
    r"|^mlflow\.span(?:In|Out)puts|^mlflow\.chat\.\w+|^message|^tide_lab\.\w+|observation\.(?:in|out)put)$"
)
_INDEXED = re.compile(
    r"(?:^llm\.(?:input_messages|output_messages|tools)|message\.(?:tool_calls|contents)|^retrieval\.documents)$"
)


def attributes_of(given: Any) -> dict[str, Any]:
    given = literal(given)
    if isinstance(given, list):
        given = {pair["key"]: any_value(pair.get("value")) for pair in given if at(pair, "key")}
    flat: dict[str, Any] = {}
    for key, value in given.items() if isinstance(given, dict) else ():
        flatten(key, value, flat)
    return flat


def any_value(given: Any) -> Any:
    """OTLP's AnyValue."""
    if not isinstance(given, dict):
        return given
    filled = {
        key: value for key, value in given.items() if value is not None
    }  # typed clients write every kind
    if len(filled) > 1:
        return given
    for key, value in filled.items():
        if key in ("arrayValue", "array_value"):
            return [any_value(item) for item in value.get("values") or []]
        if key in ("kvlistValue", "kvlist_value"):
            return {pair["key"]: any_value(pair.get("value")) for pair in value.get("values") or []}
        if key in ("intValue", "int_value"):
            return int(value)
        return value if key.endswith(("Value", "_value")) else given
    return None


def flatten(key: str, value: Any, flat: dict[str, Any]) -> None:
    if (
        isinstance(value, str)
        and value[:2] in ("[{", "{'", '{"')
        and (value[:3] == "[{'" or value[1] == "'" or _INDEXED.search(key))
    ):
        value = value if key.endswith((".value", ".content")) else literal(value)
    if isinstance(value, dict) and not _DATA.search(key):
        for name, item in value.items():
            flatten(f"{key}.{name}", item, flat)
    elif isinstance(value, list) and _INDEXED.search(key):
        for index, item in enumerate(value):
            flatten(f"{key}.{index}", parsed(item), flat)
    elif value is not None:
        flat[key] = value


def literal(value: Any) -> Any:
    """JSON, or a list or dict as pandas prints it in a CSV. The text is parsed, never run."""
    if not isinstance(value := parsed(value), str) or value[:1] not in ("[", "{"):
        return value
    try:
        return _from_tree(ast.parse(re.sub(r"\}\n +\{", "}, {", value), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return value


def _from_tree(node: ast.expr) -> Any:
    if isinstance(node, ast.Dict):
        return {str(_from_tree(k)): _from_tree(v) for k, v in zip(node.keys, node.values, strict=True) if k}
    if isinstance(node, ast.List | ast.Tuple):
        return [_from_tree(item) for item in node.elts]
    if isinstance(node, ast.Call):  # array([…], dtype=object), Timestamp('…')
        return _from_tree(node.args[0]) if node.args else None
    value = None if isinstance(node, ast.Name) else ast.literal_eval(node)
    return value if isinstance(value, str | int | float | None) else str(value)
