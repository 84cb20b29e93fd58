"""Today's date and time in a prompt are moved to another moment, and nothing else is."""

from datetime import datetime

import pytest

from tide_lab.records.trace import Trace
from tide_lab.running.clock import move
from tide_lab.running.fingerprints import fingerprints_of

NOW = datetime.fromisoformat("2026-12-29T16:07:24.500-05:00")
MOMENT = datetime.fromisoformat("2025-03-02T09:30:00-08:00")
SPELLINGS = [
    ("2026-12-29", "2025-03-02"),
    ("2026-12-29 16:07:24.123456", "2025-03-02 09:30:00.000000"),
    ("2026-12-29T21:07:24.123Z", "2025-03-02T17:30:00.000Z"),
    ("2026-12-29T16:07:24-05:00", "2025-03-02T12:30:00-05:00"),
    ("2026-12-30T06:07:24+09:00", "2025-03-03T02:30:00+09:00"),
    ("Tuesday, December 29, 2026 at 4:07 PM", "Sunday, March 2, 2025 at 9:30 AM"),
    ("Tuesday the 29th of December 2026", "Sunday the 2nd of March 2025"),
    ("Tue Dec 29 2026 16:07:24 GMT-0500", "Sun Mar 2 2025 12:30:00 GMT-0500"),
    ("Tue, 29 Dec 2026 21:07:24 GMT", "Sun, 2 Mar 2025 17:30:00 GMT"),
    ("Tue Dec 29 16:07:24 2026", "Sun Mar 2 09:30:00 2025"),
    ("12/29/2026, 4:07:24\u202fPM", "03/02/2025, 9:30:00\u202fAM"),
    ("29/12/2026 (Tuesday)", "02/03/2025 (Sunday)"),
    ("29.12.2026", "02.03.2025"),
    ("今天是2026年12月29日", "今天是2025年3月2日"),
    ("Today is Tuesday. Today's date: December 29", "Today is Sunday. Today's date: March 2"),
    ("Date: 2026-12-29\nTime: 16:07", "Date: 2025-03-02\nTime: 09:30"),
    ("2026-12-29, closing at 17:00", "2025-03-02, closing at 17:00"),
    ("2026-12-29 17:00", "2025-03-02 17:00"),
]


@pytest.mark.parametrize(("written", "moved"), SPELLINGS)
def test_each_spelling_is_moved(written, moved):
    assert move(f"Note: {written}.", NOW, NOW, MOMENT) == f"Note: {moved}."


@pytest.mark.parametrize(
    "text",
    [
        "We close at 16:07 on Tuesday.",
        "We are closed on December 29.",
        "Today, unlike December 29, 2019, we open.",
        "Orders since 2026-12-28 or until 2026-12-30.",
        "Part X2026-12-29 and 12026-12-291.",
        "It is 99:99 now.",
    ],
)
def test_other_dates_and_times_stay(text):
    assert move(text, NOW, NOW, MOMENT) == text


@pytest.mark.parametrize("written", [written for written, _ in SPELLINGS])
def test_a_prompt_has_one_fingerprint_at_any_moment(written):
    traces = [Trace(scenario="s", moment=at, system=move(written, NOW, NOW, at)) for at in (NOW, MOMENT)]
    assert fingerprints_of(traces[0]).prompt == fingerprints_of(traces[1]).prompt
