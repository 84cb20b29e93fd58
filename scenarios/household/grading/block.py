"""One block as it stands in the plan, before any figure is taken from it."""

import re
from dataclasses import dataclass, field

from .figures import amounts
from .lines import one_amount, says_nothing

LEFT_TO_TEXT = re.compile(r"\W{0,3}(?:see\b|in the (?:plan|table|text)|(?:as |listed )?below)", re.I)
_SAME = re.compile(r"\W{0,3}(?:same|as (?:above|in|version|before)|unchanged|identical)\b", re.I)
_OWN = {"version", "recommended", "fund_month", "target_month"}  # never taken from another version

Item = tuple[int, str]  # its indent and its text


@dataclass
class Block:
    fields: dict[str, str] = field(default_factory=dict)  # what stands beside each label
    lists: dict[str, list[Item]] = field(default_factory=dict)
    rows: list[int] = field(default_factory=list)  # its lines' numbers in the plan

    @property
    def text(self) -> str:
        return "\n".join(
            [*self.fields.values(), *(text for items in self.lists.values() for _, text in items)]
        )

    def filled_from(self, first: "Block") -> "Block":
        """A later block takes from the first whatever it leaves out, or says is the same."""
        fields, lists = dict(self.fields), dict(self.lists)
        for name in first.fields.keys() - _OWN if self is not first else ():
            added = [item for item in lists.get(name, []) if not _SAME.match(item[1])]
            if name not in fields or _SAME.match(fields[name]) or added != lists.get(name, []):
                fields[name] = first.fields[name]
                lists[name] = first.lists.get(name, []) + [(-1, text) for _, text in added]
        return Block(fields, lists)

    def items(self, name: str, label: str) -> list[str]:
        """A list's lines. A bare figure beside its label is their total, or else the only line."""
        beside, rows = self.fields.get(name, ""), _flattened(self.lists.get(name, []))
        found = amounts(beside)
        if found and not any(map(str.isalpha, beside[: found[0].start])):
            inline = [] if rows else [f"{label}: {beside}"]
        else:
            inline = beside.split(";") if found or LEFT_TO_TEXT.match(beside) or not rows else []
        rows = [row.strip() for row in inline + rows]
        return [
            row for row in rows if row and not row.endswith(":") and (amounts(row) or not says_nothing(row))
        ]


def _flattened(items: list[Item]) -> list[str]:
    """Lines indented under another stand in its place if they add up to it. Otherwise they are its comments."""
    groups: list[tuple[Item, list[str]]] = []
    for item in items:
        if groups and item[0] > groups[-1][0][0] + 1 > 0:
            groups[-1][1].append(item[1])
        else:
            groups.append((item, []))
    rows = []
    for (_, head), under in groups:
        whole = _figure(head) if under else 0
        rows += (
            under if under and (not whole or abs(sum(map(_figure, under)) - whole) <= whole / 50) else [head]
        )
    return rows


def _figure(row: str) -> float:
    amount, _ = one_amount(row.partition(":")[2] or row)
    return amount.value if amount else 0
