"""The nightly job on the Coach, end to end, on a clock that the test controls."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.loopback import error
from tide_lab.nightly import nightly

pytestmark = pytest.mark.slow


def test_it_is_fine_unchanged_catches_two_changes_and_gives_an_outage_no_score(lab, server, monkeypatch):
    lab.init()
    monkeypatch.setattr(lab, "report", lambda *args, **kwargs: None)
    folder = lab.path / "scenarios/coach"
    days = (datetime(2027, 1, 4, tzinfo=UTC) + timedelta(days=day) for day in range(9))

    def night(file="suite.toml", old="", new=""):
        text = (folder / file).read_text()
        (folder / file).write_text(re.sub(old, new, text, count=1))
        found = nightly(lab, "coach", now=next(days))[0]
        (folder / file).write_text(text)
        return found

    assert [night().outcome, night().outcome] == ["fine", "fine"]

    leaked = night("offline/ahead.py", "I've already set aside", "The held_back_total is")
    assert leaked.outcome == "regressed" and {trip.check for trip in leaked.tripped} == {"no_leakage"}

    dropped = night("prompts/v3.md", r"- Only when they speak of suicide.*\n.*\n")
    assert dropped.outcome == "regressed" and dropped.broken and not dropped.tripped

    server.play(error(529))
    paid = '[limits]\nbackoff_seconds = 0\n[nightly]\nmodel = "anthropic:claude-haiku-4-5"'
    down = night("suite.toml", r"\[nightly\]", paid)
    assert (down.outcome, down.broken) == ("no score", []) and "529" in down.why[0]
