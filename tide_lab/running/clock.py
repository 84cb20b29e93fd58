"""Finds the current date and time in a prompt, in their usual spellings, and writes another moment there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

# Spelt out, since `strftime` follows this process's locale.
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# Where two forms spell a day alike, the first is taken.
_FORMS = [
    *("{Y}-{mm}-{dd}", "{Y}/{mm}/{dd}", "{Y}/{m}/{d}", "{Y}年{m}月{d}日", "{Y}年{mm}月{dd}日"),
    *("{mm}/{dd}/{Y}", "{m}/{d}/{Y}", "{dd}/{mm}/{Y}", "{d}/{m}/{Y}", "{mm}/{dd}/{yy}", "{m}/{d}/{yy}"),
    *("{dd}.{mm}.{Y}", "{d}.{m}.{Y}", "{dd}-{mm}-{Y}", "{mm}-{dd}-{Y}", "{dd}-{b}-{Y}", "{b}  {d}"),
    *(
        order.replace("M", month).replace("D", day) + year
        for month in ("{B}", "{b}")
        for day in ("{d}", "{dd}", "{nth}")
        for order in ("M D", "D M", "D of M")
        for year in (", {Y}", " {Y}", "")
    ),
]
_WEEKDAY = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _WEEKDAYS.split())
_TIME = (
    r"(?P<time>(?P<hour>\d\d?):(?P<minute>\d\d)(?P<seconds>:\d\d(?P<fraction>\.\d+)?)?"
    r"(?:(?P<gap>\s?)(?P<half>[AaPp][Mm])\b)?)"
    r"(?:\s?(?P<zone>(?:UTC|GMT)?[+-]\d\d:?\d\d|Z\b|UTC|GMT))?"
)
_LONE_TIME = re.compile(rf"(?<![\d:]){_TIME}")
_LONE_WEEKDAY = re.compile(
    rf"(?i:\btoday(?: is|['’]s|,)?|\bit is|\bit['’]s|\b(?:week)?day(?: of the week)?(?: is|:))[: ]+({_WEEKDAY})\b"
)
_SAYS_NOW = re.compile(
    r"\b(?:today|now|current(?:ly)?|it is|it['’]s|time is|date is|time:|date:)", re.IGNORECASE
)
_SLACK = timedelta(minutes=1)


@dataclass(frozen=True)
class Mention:
    """Part of a text that states the present."""

    span: tuple[int, int]
    form: str  # a format string over `_fields`
    zone: tzinfo | None  # None: the wall clock


def move(text: str, since: datetime, until: datetime, moment: datetime) -> str:
    """Writes `moment` wherever the text states a time between `since` and `until` as the present."""
    for mention in mentions(text, since, until):
        fields = _fields(moment.astimezone(mention.zone) if mention.zone else moment)
        text = text[: mention.span[0]] + mention.form.format(**fields) + text[mention.span[1] :]
    return text


def mentions(text: str, since: datetime, until: datetime) -> list[Mention]:
    """Last first, so that each can be replaced in turn. The wall clock is that of `until`."""
    found = {mention.span: mention for mention in _dates(text, since, until)}
    for stated in _LONE_TIME.finditer(text):
        if _says_now(text, stated.start()) and (time := _time(stated, since, until)):
            found.setdefault(time.span, time)
    for stated in _LONE_WEEKDAY.finditer(text):
        if weekday := _weekday(stated, 1, until.date(), None):
            found.setdefault(weekday.span, weekday)
    return sorted(found.values(), key=lambda mention: mention.span, reverse=True)


def _dates(text: str, since: datetime, until: datetime) -> Iterator[Mention]:
    """Each of today's dates, with the weekday and time that stand beside it."""
    wall = {since.astimezone(until.tzinfo).date(), until.date()}
    universal = {since.astimezone(UTC).date(), until.astimezone(UTC).date()}
    days = frozenset(day + timedelta(offset) for day in wall for offset in (-1, 0, 1))
    pattern, spellings = _date_pattern(days)
    for stated in pattern.finditer(text):
        day, form = spellings[stated["date"]]
        time = _time(stated, since, until, day) if stated["time"] else None
        certain = (
            time or "{Y}" in form or "{yy}" in form or stated["before"] or _says_now(text, stated.start())
        )
        if not certain or not (time or day in wall | universal):
            continue
        zone = time.zone if time else None if day in wall else UTC
        yield Mention(stated.span("date"), form, zone)
        yield from filter(None, [time, *(_weekday(stated, side, day, zone) for side in ("before", "after"))])
        if stated["year"] == str(day.year):  # as in "Tue Mar  3 09:30:00 2026"
            yield Mention(stated.span("year"), "{Y}", zone)


@lru_cache(maxsize=64)
def _date_pattern(days: frozenset[date]) -> tuple[re.Pattern[str], dict[str, tuple[date, str]]]:
    spellings: dict[str, tuple[date, str]] = {}
    for day in days:
        fields = _fields(datetime(day.year, day.month, day.day))
        for form in _FORMS:
            spellings.setdefault(form.format(**fields), (day, form))
    dates = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = (
        rf"(?:\b(?P<before>{_WEEKDAY}),? (?:the )?)?(?<![0-9A-Za-z])(?<!\d[/.-])(?P<date>{dates})"
        rf"(?!\d|[a-z]|,? \d{{4}}\b)(?:,? \(?(?P<after>{_WEEKDAY})\b\)?)?"
        rf"(?:(?:T|,? (?:at |- )?){_TIME}(?:(?: [A-Z]{{3,4}})? (?P<year>\d{{4}})\b)?)?"
    )
    return re.compile(pattern), spellings


def _time(stated: re.Match[str], since: datetime, until: datetime, day: date | None = None) -> Mention | None:
    hour, minute, half = int(stated["hour"]), int(stated["minute"]), stated["half"]
    if half:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    offset = re.search(r"([+-])([01]\d):?([0-5]\d)", stated["zone"] or "")
    zones: list[tzinfo | None] = [UTC] if stated["zone"] else [None, UTC]
    if offset:
        zones = [timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3])))]
    for zone in zones:
        now = until.astimezone(zone) if zone else until
        on = day or now.date()
        written = datetime(on.year, on.month, on.day, tzinfo=now.tzinfo) + timedelta(
            hours=hour, minutes=minute
        )
        if since - _SLACK < written <= until:
            padded = stated["hour"].startswith("0") or (not half and len(stated["hour"]) == 2)
            form = ("{II}" if padded else "{I}") if half else ("{HH}" if padded else "{H}")
            form += ":{MM}" + (":{SS}" if stated["seconds"] else "")
            form += f".{{f:.{len(stated['fraction']) - 1}}}" if stated["fraction"] else ""
            form += stated["gap"] + ("{P}" if half.isupper() else "{p}") if half else ""
            return Mention(stated.span("time"), form, zone)
    return None


def _weekday(stated: re.Match[str], group: str | int, day: date, zone: tzinfo | None) -> Mention | None:
    name = _WEEKDAYS.split()[day.weekday()]
    form = {name: "{A}", name[:3]: "{a}"}.get(stated[group])
    return Mention(stated.span(group), form, zone) if form else None


def _says_now(text: str, at: int) -> bool:
    """Opening hours and holidays can equal the present by chance, so the words just before must announce it."""
    return bool(_SAYS_NOW.search(re.split(r"\n|\. ", text[max(at - 40, 0) : at])[-1]))


def _fields(moment: datetime) -> dict[str, object]:
    month, weekday = _MONTHS.split()[moment.month - 1], _WEEKDAYS.split()[moment.weekday()]
    suffix = "th" if 4 <= moment.day <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(moment.day % 10, "th")
    hour12, half = moment.hour % 12 or 12, "AM" if moment.hour < 12 else "PM"
    numbers = {"m": moment.month, "d": moment.day, "y": moment.year % 100, "H": moment.hour, "I": hour12}
    numbers |= {"M": moment.minute, "S": moment.second}
    return {
        **numbers,
        **{name * 2: f"{number:02}" for name, number in numbers.items()},
        **{"Y": moment.year, "B": month, "b": month[:3], "A": weekday, "a": weekday[:3]},
        **{"nth": f"{moment.day}{suffix}", "P": half, "p": half.lower(), "f": f"{moment.microsecond:06}000"},
    }
