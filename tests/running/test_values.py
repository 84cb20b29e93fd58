"""What is recorded and served again is equal, or the call is not exact."""

import json
import math
import sqlite3
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pydantic import BaseModel

from tide_lab.records.trace import ToolCall, Trace, Turn
from tide_lab.running.recording import Recording
from tide_lab.running.serving import Server
from tide_lab.running.values import snapshot


@dataclass
class Box:
    held: object


class Bill(BaseModel):
    amount: float
    note: str = ""


def served(value):
    """The value as a replay serves it from a stored trace, and the match."""
    output, shape = snapshot(value)
    recorded = ToolCall(name="t", output=output, shape=shape and {"output": shape}, code="c")
    stored = Trace(scenario="s", turns=[Turn(steps=[recorded])]).model_dump_json()
    call = ToolCall(name="t")
    recording = Recording(Trace.model_validate(json.loads(stored)), b"k", ())
    call.match, found = recording.answer(call, {})
    again = Server(served, {}).serve(recording, call, found, False)
    return again, call.match


SPEND = pd.DataFrame(
    {
        "day": pd.to_datetime(["2026-01-02", "2026-01-03", None]),
        "kind": ["rent", "food", "food"],
        "amount": [900.0, math.nan, math.inf],
        "count": pd.array([1, None, 3], dtype="Int64"),
    }
)
TABLES = [
    SPEND,
    SPEND[1:],
    SPEND[:0],
    SPEND.set_index("kind"),
    SPEND.set_index("kind", drop=False),
    SPEND.set_index(["kind", "day"]),
    SPEND.astype({"kind": "category"}),
    SPEND[["kind", "kind"]],
    SPEND.groupby("kind").amount.agg(["sum", "size"]),
    SPEND.groupby("kind").agg({"amount": ["min", "max"]}),
    SPEND.pivot_table(index="day", columns="kind", values="amount"),
    pd.DataFrame([[1, 2], [3, 4]]),
    pd.DataFrame(),
    SPEND.amount,
    SPEND.iloc[0],
    SPEND.kind.value_counts(),
    SPEND.set_index("kind").amount,
    SPEND.groupby(["kind", "day"]).size(),
    SPEND.groupby(SPEND.day.dt.to_period("M")).amount.sum(),
    SPEND[:2].set_index("day").amount.resample("D").sum(),
    pd.Series([1, 2], index=pd.date_range("2026-03-28", periods=2, tz="Europe/Paris")),
]


@pytest.mark.parametrize("table", TABLES, ids=range(len(TABLES)))
def test_a_table_comes_back_with_its_index_and_dtypes(table):
    again, match = served({"table": table})
    (pd.testing.assert_frame_equal if table.ndim == 2 else pd.testing.assert_series_equal)(
        again["table"], table
    )
    assert match == "exact"


@pytest.mark.parametrize(
    "value",
    [
        [math.inf, -math.inf, math.nan, None, "Infinity"],
        np.array([[1.5, math.nan], [math.inf, 0]], dtype="float32"),
        np.array(["2026-01-02"], dtype="datetime64[D]"),
        np.empty((0, 3)),
        (np.int64(3), np.float64(0.1), np.True_, pd.Timestamp("2026-01-02 03:04")),
        {(1, "a"): 1, 2.5: 2, None: 3, "x": 4, 7: 5},
        (Counter("aab"), defaultdict(list, a=[1]), deque([1])),
        datetime(2026, 3, 28, tzinfo=ZoneInfo("Europe/Paris")),
        Box(Bill(amount=math.inf)),
    ],
    ids=repr,
)
def test_values_come_back_whole(value):
    again, match = served(value)
    assert (repr(again), match) == (repr(value), "exact")


def test_a_model_keeps_which_fields_were_set():
    assert served(Bill(amount=1))[0].model_dump(exclude_unset=True) == {"amount": 1}


def test_what_cannot_come_back_is_not_exact():
    (database := sqlite3.connect(":memory:")).row_factory = sqlite3.Row
    row = database.execute("select 1 as n").fetchone()
    database.close()
    ordered = pd.Series(pd.Categorical(["low"], ["low", "high"], ordered=True))
    for value in (
        row,
        ordered,
        {1: "a", "1": "b"},
        SimpleNamespace(_own=1),
        defaultdict(lambda: 5),
        deque([1], 2),
    ):
        assert served(value)[1] == "approximate", value


LEAVES = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=5), st.binary(max_size=3)),
    *(st.decimals(allow_nan=False), st.dates(), st.datetimes(), st.times(), st.timedeltas(), st.uuids()),
    st.fractions(),
)
VALUES = st.recursive(
    LEAVES | arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(max_dims=2, max_side=2)),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.tuples(inner, inner),
        st.dictionaries(LEAVES, inner, max_size=3),
        st.builds(Box, inner),
    ),
    max_leaves=5,
)


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(VALUES)
def test_any_value_is_served_equal_or_is_not_exact(value):
    again, match = served(value)
    assert repr(again) == repr(value) or match == "approximate"
