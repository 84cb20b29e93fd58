"""Parses dates and times. In a column, the unambiguous cells decide whether the day or the month is first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from email.utils import parsedate_to_datetime

from tide_lab.exchange.tables.cells import CellError, plain_name, quoted

ORDERS = ("dmy", "mdy", "ymd")

# How each month starts in English, German, French, Spanish, Italian, Dutch and Portuguese.
_MONTHS = (
    ("jan", "ene", "gen"),
    ("feb", "fev"),
    ("mar", "mrz", "maa", "mrt"),
    ("apr", "avr", "abr"),
    ("may", "mai", "mag", "mei"),
    ("jun", "juin", "giu"),
    ("jul", "juil", "lug"),
    ("aug", "aou", "ago"),
    ("sep", "set"),
    ("oct", "okt", "ott", "out"),
    ("nov",),
    ("dec", "dez", "dic"),
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.I)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d)(?:\.\d+)?Z?)?(?:\[.*\])?")
_TIME = re.compile(
    r"(?:,? (?:at )?|T)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)?"
    r"(?:([+-])(\d\d)(?::?(\d\d))?)?$",
    re.I,
)
_FIGURES = re.compile(r"(\d{1,4}) ?([-/. ]) ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d?)\.?")


def read_timestamp(text: str) -> datetime:
    """One time that a program logged, where no column can resolve an ambiguity. Raises ValueError."""
    if re.fullmatch(r"\d+(?:\.\d+)?(?:e\+?\d\d)?", text) and not _COMPACT.fullmatch(text):
        return _unix_time(float(text))  # a small number is a duration here, not a spreadsheet's date
    (moment,) = read_moments([text], None, None)
    if moment is None:
        raise ValueError("it is blank")
    return moment


def _unix_time(count: float) -> datetime:
    """From seconds, milliseconds, microseconds or nanoseconds since 1970."""
    if not 1e8 <= count < 1e20:
        raise ValueError("it is not a Unix time")
    while count >= 1e11:
        count /= 1000
    return datetime.fromtimestamp(count, UTC)


def read_moments(texts: Sequence[str], order: str | None, cure: str | None) -> list[datetime | None]:
    """A column's dates. `cure` is the advice given if `order` is needed and missing."""
    if order not in (None, *ORDERS):
        raise ValueError(f"the order of a date is {order!r}; give one of {', '.join(ORDERS)}")
    # A short year comes first only where the caller says so.
    orders = {order} if order else {"dmy", "mdy"}
    readings: dict[str, dict[str, datetime]] = {}
    for index, text in enumerate(texts):
        if text and text not in readings:
            reading = readings[text] = _readings(" ".join(text.split())) if len(text) <= 80 else {}
            if not reading:
                raise CellError(index, f"{quoted(text)} is not a date; write it like 2025-03-31")
            if not orders & reading.keys():
                used = " or ".join(sorted(orders))
                raise CellError(
                    index,
                    f"{quoted(text)} does not fit this column's order, {used}; write it like 2025-03-31",
                )
            orders &= reading.keys()
    unsure = [text for text, reading in readings.items() if len({reading[one] for one in orders}) > 1]
    # Wherever dates are written with dots, the day comes first.
    for text in unsure:
        if not re.match(r"\d\d?\.", text):
            either = " or ".join(f"{readings[text][one]:%d %B %Y}".lstrip("0") for one in sorted(orders))
            cure = cure or "write the dates like 2025-03-31"
            raise CellError(texts.index(text), f"{quoted(text)} could be {either}; {cure}")
    return [readings[text][min(orders)] if text else None for text in texts]


def _readings(text: str) -> dict[str, datetime]:
    """The cell's value under each order of day, month and year that can parse it."""
    try:
        if re.match(r"\d{4}-\d\d-\d\d(?:[T ]|$)|\d{8}T", text):
            with suppress(ValueError):
                return dict.fromkeys(ORDERS, datetime.fromisoformat(text))
        if re.fullmatch(r"[A-Za-z]{3}, \d\d? [A-Za-z]{3} \d{4} [\d:]+ [ECMP][SD]T", text):  # as in an email
            return dict.fromkeys(ORDERS, parsedate_to_datetime(text))
        if compact := _COMPACT.fullmatch(text):
            year, month, day, hour, minute, second = map(int, compact.groups("0"))
            return dict.fromkeys(ORDERS, datetime(year, month, day, hour, minute, second))
        if re.fullmatch(r"[2-6]\d{4}(?:\.\d+)?", text):  # a spreadsheet's count of days
            return dict.fromkeys(
                ORDERS, datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))
            )
        if re.fullmatch(r"[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?", text):
            return dict.fromkeys(ORDERS, _unix_time(float(text)))
        clock = time()
        if timed := _TIME.search(text):
            text, clock = text[: timed.start()], _clock(timed)
    except ValueError:
        return {}
    return {order: datetime.combine(day, clock) for order, day in _days(_WEEKDAY.sub("", text)).items()}


def _clock(match: re.Match[str]) -> time:
    hour, minute, second, fraction, half, utc, sign, hours, minutes = match.groups("")
    zone = UTC if utc else None
    if sign:
        zone = timezone(timedelta(hours=int(sign + hours), minutes=int(sign + (minutes or "0"))))
    hour_of_day = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    return time(hour_of_day, int(minute), int(second or 0), int(fraction[:6].ljust(6, "0")), zone)


def _days(text: str) -> dict[str, date]:
    if figures := _FIGURES.fullmatch(text):
        a, _, b, c = figures.groups()
        spelt = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
        if len(a) == 4:
            spelt = dict.fromkeys(ORDERS, (a, b, c))
    else:
        words = [plain_name(word) for word in re.findall(r"[^\W\d_]{3,}", text)]
        months = [n for n, starts in enumerate(_MONTHS, 1) if len(words) == 1 and words[0].startswith(starts)]
        numbers = sorted(re.findall(r"\d+", text), key=lambda number: len(number) == 4)
        if not months or len(numbers) != 2:
            return {}
        spelt = dict.fromkeys(ORDERS, (numbers[1], str(months[0]), numbers[0]))
    found = {}
    for order, (year, month, day) in spelt.items():
        with suppress(ValueError, OverflowError):
            if len(year) in (2, 4):
                century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
                found[order] = date(century + int(year), int(month), int(day))
    return found
