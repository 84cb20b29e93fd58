"""A plan as the grader reads it: its versions, its text, what was copied, and what could not be read."""

import re
from dataclasses import dataclass, field, replace

from .attempt import Key
from .block import LEFT_TO_TEXT, Block
from .copying import Copied, Text
from .figures import Amount, Calendar, amounts, doubtful_date, usd
from .layout import FIELDS, LISTS, part
from .lines import MONTHLY, Line, LineReader, one_amount
from .timing import ALWAYS, HORIZON
from .topics import LOANS, Topics

MOST_VERSIONS = 8
MOST_LINES = 100  # in one list
_IN_TEXT = {  # how a plan's text names each field
    "cash": re.compile(r"\b(?:starting|opening) (?:cash|balance)|\bstarts? with", re.I),
    "fund": re.compile(r"\bemergency fund", re.I),
    "fund_month": re.compile(r"\bfund\b[^.]{0,40}\b(?:complete|full|done|finished|in place)", re.I),
    "target": re.compile(r"\bsavings target|\bon top\b", re.I),
    "target_month": re.compile(
        r"\b(?:target|on top)\b[^.]{0,40}\b(?:reached|saved|met)|\breach\w{0,3} the target", re.I
    ),
}
_TOTAL = re.compile(r"(?:sub.?|grand )?total\b|.{0,40}\b(?:sub)?total(?: ?\(.{0,60}\))?$", re.I)


@dataclass
class Version:
    name: str
    recommended: bool
    amounts: dict[str, Amount] = field(default_factory=dict)  # cash, fund, target
    months: dict[str, int] = field(default_factory=dict)  # fund_month, target_month
    lines: list[Line] = field(default_factory=list)

    def listed(self, *lists: str) -> list[Line]:
        return [line for line in self.lines if line.list_name in lists and line.value]


class Plan:
    def __init__(self, source: str, key: Key) -> None:
        self.source, self.values = source, key["values"]
        self.calendar, self.topics = Calendar.starting(key["values"]["start"]), Topics(key)
        self._revision = key.get("revision", 1)
        self._reader = LineReader(self.calendar, self.topics)
        blocks, rows = part(source)
        self.text = Text(rows, self.calendar)
        self.copied: list[Copied] = []
        self.unread: list[str] = []
        if source.strip() and not blocks:
            self.unread.append("No block of figures was found.")
        if len(blocks) > MOST_VERSIONS:
            self.unread.append(f"Only the first {MOST_VERSIONS} of {len(blocks)} versions were read.")
        blocks = blocks[:MOST_VERSIONS]
        if date := doubtful_date("\n".join(block.text for block in blocks)):
            self.unread.append(f"Dates such as {date} were read with the month first.")
        marked = [block for block in blocks if _is_recommended(block)]
        if len(blocks) > 1 and len(marked) != 1:
            self.unread.append(f"{len(marked)} versions are marked as recommended, so the first is taken.")
        chosen = next(iter(marked + blocks), None)
        self.versions = [
            self._version(x.filled_from(blocks[0]), n, x is chosen) for n, x in enumerate(blocks, 1)
        ]
        self.recommended = next((x for x in self.versions if x.recommended), Version("", True))

    def _version(self, block: Block, number: int, recommended: bool) -> Version:
        version = Version(block.fields.get("version") or f"Version {number}", recommended)
        for name in _IN_TEXT:
            self._field(version, name, block.fields.get(name, ""))
        for name in LISTS:
            rows = block.items(name, FIELDS[name][0])
            if len(rows) > MOST_LINES:
                self._note(version, FIELDS[name][0], f"only its first {MOST_LINES} lines were read")
            deferred = [row for row in rows if LEFT_TO_TEXT.match(row)]
            lines = [
                x for row in rows[:MOST_LINES] if row not in deferred for x in self._reader.read(row, name)
            ]
            lines = [line for line in lines if not _TOTAL.match(line.name)] or lines
            if all(line.value <= 0 for line in lines):  # a minus on every line only says which way money goes
                lines = [replace(x, amount=x.amount and replace(x.amount, value=-x.value)) for x in lines]
            lines = [self._completed(version, line) for line in lines]
            if deferred and recommended:
                lines += self._from_text(version, name, {line.topic for line in lines})
            if not lines and (deferred or name not in block.fields):
                self._note(version, FIELDS[name][0], "it lists nothing")
            version.lines += lines
        if self._revision > 1:
            version.lines = [_apart_from_loans(line, version) for line in version.lines]
        return version

    def _field(self, version: Version, name: str, value: str) -> None:
        label, words = FIELDS[name][0], _IN_TEXT[name]
        if name.endswith("_month"):
            dates = self.calendar.months(value)
            dated = [date for date in dates if date.has_year]
            rivals = len(dates) > 1 and re.fullmatch(
                r" ?(?:or|to|and|/|-|,)? ?", value[dates[0].end : dates[1].start]
            )
            fault = "it gives more than one month" if rivals else "it gives no month with a year"
            if dated and not rivals:
                version.months[name] = dated[0].number
            elif not dates and version.recommended and (month := self.text.month(words)):
                version.months[name] = month[0]
                self.copied.append(Copied(label, self.calendar.name(month[0]), month[1], name))
        else:
            amount, fault = one_amount(value)
            if amount:
                version.amounts[name] = amount
            elif not amounts(value) and version.recommended and (found := self.text.amount(words)):
                version.amounts[name] = found[0]
                self.copied.append(Copied(label, usd(found[0].value), found[1], name))
        if name not in version.months | version.amounts:
            self._note(
                version, f"“{label}: {value}”" if value else label, fault if value else "it is missing"
            )

    def _completed(self, version: Version, line: Line) -> Line:
        """The line, with what it leaves to the text. One that still lacks something counts for nothing."""
        words = self.topics.all[line.topic].words if line.topic and version.recommended else None
        if words and not line.amount and not amounts(line.text) and (found := self.text.amount(words)):
            line = replace(line, amount=found[0], fault="")
            self.copied.append(Copied(line.name, usd(line.value), found[1], line.text))
        if line.value and not line.months and line.list_name in ("in", "out"):
            if words and (month := self.text.month(words)) and 0 <= month[0] < HORIZON:
                line = replace(line, months=(month[0],))
                self.copied.append(Copied(line.name, self.calendar.name(month[0]), month[1], line.text))
            else:
                line = replace(line, fault="it gives no month that is still to come")
        if line.fault and line.topic != "saving":
            self._note(version, f"“{line.text}”", line.fault)
        return line

    def _from_text(self, version: Version, name: str, listed: set[str | None]) -> list[Line]:
        """For a list that says "see below": the things at home in it, for which the text has a figure."""
        lines = []
        for key, topic in self.topics.all.items():
            found = self.text.amount(topic.words) if topic.lists[0] == name and key not in listed else None
            if found and (name in MONTHLY or name == "debts" or self.text.month(topic.words)):
                months = ALWAYS if name in MONTHLY else ()
                called = key.replace("_", " ").capitalize()
                line = Line(called, name, called, key, frozenset([key]), months=months)
                lines.append(self._completed(version, line))
        return lines

    def _note(self, version: Version, what: str, why: str) -> None:
        self.unread.append(f"{version.name[:60]}: {what} was not read, as {why}.")


def _apart_from_loans(line: Line, version: Version) -> Line:
    """A line that names a loan but is far under its payment is not that payment: "Insurance, with the mortgage"."""
    small = {x.topic for x in version.listed("debts") if x.topic in LOANS and line.value < x.payment / 2}
    if line.list_name != "spending" or not small & line.mentions:
        return line
    return replace(line, topic=None if line.topic in small else line.topic, mentions=line.mentions - small)


def _is_recommended(block: Block) -> bool:
    if "recommended" in block.fields:
        return bool(
            re.match(r"\W{0,3}(?:y\b|yes|true|recommended)|[✓✔✅]", block.fields["recommended"], re.I)
        )
    return bool(re.search(r"(?<!not )recommended", block.fields.get("version", ""), re.I))
