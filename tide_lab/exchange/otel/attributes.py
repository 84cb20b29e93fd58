"""A span's attributes as one flat dict, however they were nested, typed or printed."""

import re
from typing import Any

from tide_lab.exchange.values import at, literal, parsed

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
