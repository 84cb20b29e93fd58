"""Splits NumPy and pandas values into plain data and a layout, and joins them again.

Labels go with the data, where masking and the checks can read them. The layout holds only types and sizes.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

Layout = dict[str, Any]


def _library(value: Any) -> str:
    """Told from the class's name, so that an agent that uses neither library imports neither."""
    return str(type(value).__module__).partition(".")[0]


def split(value: Any) -> tuple[Any, Layout] | None:
    """None for any other value."""
    if _library(value) == "numpy":
        data = value.astype(str).tolist() if value.dtype.kind in "Mm" else value.tolist()
        sizes = list(value.shape) if type(value).__name__ == "ndarray" else None
        return data, {"kind": "numpy", "dtype": str(value.dtype), "sizes": sizes}
    if _library(value) != "pandas":
        return None
    import pandas as pd

    if value is pd.NaT or value is pd.NA:
        return None, {"kind": "NaT" if value is pd.NaT else "NA"}
    if isinstance(value, pd.Period):
        return str(value), {"kind": "period", "freq": value.freqstr}
    if isinstance(value, pd.Index):
        return value.tolist(), {"kind": "index", **_describe(value)}
    if isinstance(value, pd.Series):
        return _split_series(value)
    return _split_frame(value) if isinstance(value, pd.DataFrame) else None


def _describe(index: Any) -> Layout:
    levels = [str(index.get_level_values(level).dtype) for level in range(index.nlevels)]
    return {"names": list(index.names), "levels": levels, "freq": getattr(index, "freqstr", None)}


def _counts_rows(index: Any) -> bool:
    return index.name is None and index.dtype == "int64" and index.tolist() == list(range(len(index)))


def _split_series(series: Any) -> tuple[Any, Layout]:
    """A list, or an object by label, under the series' name if it has one."""
    data, labelled = series.tolist(), not _counts_rows(series.index)
    if labelled:
        pairs = [list(pair) for pair in zip(series.index.tolist(), data, strict=True)]
        data = dict(pairs) if series.index.is_unique else pairs
    layout = {"kind": "series", "dtype": str(series.dtype), "named": series.name is not None}
    if labelled:
        layout["index"] = _describe(series.index)
    return {series.name: data} if layout["named"] else data, layout


def _split_frame(frame: Any) -> tuple[Any, Layout]:
    """An object for each row, which opens with the row's labels unless they only count the rows."""
    layout = {"kind": "frame", "dtypes": list(map(str, frame.dtypes)), "columns": _describe(frame.columns)}
    names, columns = frame.columns.tolist(), [column.tolist() for _, column in frame.items()]
    if not _counts_rows(frame.index):
        layout["index"] = _describe(frame.index)
        for level, name in reversed(list(enumerate(frame.index.names))):
            name = "index" if name is None else name
            while name in names:
                name = f"{name}_"
            names.insert(0, name)
            columns.insert(0, frame.index.get_level_values(level).tolist())
    rows = [list(row) for row in zip(*columns, strict=True)]
    if not rows or len(set(names)) < len(names):
        return {"columns": names, "rows": rows}, layout
    return [dict(zip(names, row, strict=True)) for row in rows], layout


def join(data: Any, layout: Layout) -> Any:
    if layout.get("kind") == "numpy":
        import numpy as np

        try:
            array = np.array(data, dtype=layout["dtype"])
        except ValueError:  # a placeholder stands among the numbers
            array = np.array(data, dtype=object)
        if array.dtype.kind == "U":  # a placeholder may be longer than what it replaced
            array = np.array(data, dtype=np.promote_types(array.dtype, np.array(data, dtype=str).dtype))
        return array[()] if layout["sizes"] is None else array.reshape(layout["sizes"])
    import pandas as pd

    match layout.get("kind"):
        case "NaT" | "NA":
            return getattr(pd, layout["kind"])
        case "period":
            return pd.Period(data, layout["freq"])
        case "index":
            return _index(data, layout)
        case "series":
            name, data = next(iter(data.items())) if layout["named"] else (None, data)
            if "index" not in layout:
                return _column(data, layout["dtype"]).rename(name)
            pairs = list(data.items()) if isinstance(data, dict) else data
            series = _column([item for _, item in pairs], layout["dtype"]).rename(name)
            return series.set_axis(_index([label for label, _ in pairs], layout["index"]))
        case "frame":
            return _join_frame(data, layout)
    return pd.DataFrame(data)  # an older recording, which has no layout


def _join_frame(data: Any, layout: Layout) -> Any:
    import pandas as pd

    if isinstance(data, dict):
        names, rows = data["columns"], data["rows"]
    else:
        names, rows = list(data[0]), [list(row.values()) for row in data]
    levels = len(names) - len(layout["dtypes"])
    columns = enumerate(layout["dtypes"], levels)
    frame = pd.DataFrame({at: _column([row[at] for row in rows], dtype) for at, dtype in columns})
    frame.columns = _index(names[levels:], layout["columns"])
    if levels:
        frame.index = _index([row[:levels] if levels > 1 else row[0] for row in rows], layout["index"])
    return frame


def _column(values: list[Any], dtype: str) -> Any:
    import pandas as pd

    try:
        return pd.Series(values, dtype=dtype)
    except (TypeError, ValueError):  # a placeholder stands among the numbers or dates
        return pd.Series(values, dtype=object)


def _index(labels: list[Any], layout: Layout) -> Any:
    import pandas as pd

    if len(layout["levels"]) > 1:
        levels = [
            _column([label[at] for label in labels], dtype) for at, dtype in enumerate(layout["levels"])
        ]
        return pd.MultiIndex.from_arrays(levels, names=layout["names"])
    index = pd.Index(_column(labels, layout["levels"][0]), name=layout["names"][0])
    if layout.get("freq") and isinstance(index, pd.DatetimeIndex):
        with suppress(ValueError):
            index.freq = layout["freq"]
    return index


def same(a: Any, b: Any, same_items: Callable[[Any, Any], bool]) -> bool | None:
    """Whether two values of one type have the same data, labels and dtypes. None for any other type."""
    if not (first := split(a)) or not (second := split(b)):
        return None
    return first[1] == second[1] and same_items(first[0], second[0]) and _dtypes(a) == _dtypes(b)


def _dtypes(value: Any) -> list[Any]:
    """A dtype's name leaves out a categorical's categories and their order."""
    own = list(value.dtypes) if hasattr(value, "columns") else [getattr(value, "dtype", None)]
    return [*own, getattr(getattr(value, "index", None), "dtype", None)]
