"""Finds the blocks in a plan, whether they are lists or tables, and separates them from its text."""

import re
import unicodedata

from .block import Block

LONGEST_LINE = 600  # of a block; with this bound, reading takes time in proportion to the plan
FEWEST_FIELDS = 4
FIELDS = {
    "version": ("Version", r"(?:plan )?version(?: name| \w)?"),
    "recommended": ("Recommended", r"recommend(?:ed)?"),
    "cash": ("Starting cash", r"(?:starting|opening|start) (?:cash|balance)"),
    "income": ("Monthly income", r"(?:monthly )?income"),
    "spending": ("Monthly spending", r"(?:monthly )?(?:spending|expenses|outgoings)"),
    "in": ("Other money in", r"(?:other|one.off) (?:money in|income)"),
    "out": ("Other money out", r"(?:other|one.off) (?:money out|costs|expenses)"),
    "debts": ("Debts", r"debts?"),
    "fund": ("Emergency fund", r"emergency fund(?: size| target| amount)?"),
    "fund_month": ("Fund complete", r"(?:emergency )?fund (?:is )?complete(?:d|d by)?"),
    "target": ("Savings target", r"(?:savings? )?target"),
    "target_month": ("Target reached", r"(?:savings? )?target (?:is )?reached(?: by)?"),
}
LISTS = ("income", "spending", "in", "out", "debts")

_LABEL = re.compile(
    "(?:" + "|".join(f"(?P<{name}>{words})" for name, (_, words) in FIELDS.items()) + ")"
    r"(?: ?\([^()]{0,80}\))? ?(?:[:=]|- |$) ?",
    re.IGNORECASE,
)
_BULLET = re.compile(r"(?:[-+•◦▪·*] ?(?![\d$])|[-+•*] |\d{1,2}[.)] )")
_SAME = str.maketrans(
    dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys("‘’", "'") | dict.fromkeys('\u200b\ufeff`"\\', "")
)


def tidy(row: str) -> str:
    """Without Markdown's marks. A table's row becomes "first cell: the others"."""
    row = re.sub(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)", ",", row)
    row = unicodedata.normalize("NFKC", row).translate(_SAME)
    row = re.sub(r"</?(?:b|strong|em|i|code)>|\*\*|__|(?<!\S)[*_](?=\w)|(?<=\S)[*_](?!\w)", "", row)
    row = re.sub(r"<br ?/?>", "; ", row).strip().lstrip("#> ").strip()
    if "|" in row or "\t" in row:
        first, *others = [cell.strip() for cell in re.split(r"[|\t]", row) if cell.strip()] or [""]
        if first in ("-", "*", "•") and others:
            first = f"- {others.pop(0)}"
        row = (
            f"{first}{', ' if ':' in first.rstrip(':') else ': '}{', '.join(others)}".replace("::", ":")
            if others
            else first
        )
    return " ".join(row.split())


def part(plan: str) -> tuple[list[Block], list[str]]:
    """The blocks, and the other lines of the plan."""
    raw = plan.splitlines()
    rows = [tidy(row) for row in raw]
    blocks: list[Block] = []
    block, open_list = None, None
    for number, row in enumerate(rows):
        bullet = _BULLET.match(row)
        body = row[bullet.end() if bullet else 0 :].strip("{}[], ")
        label = _LABEL.match(body[:LONGEST_LINE].replace("_", " "))
        name = label.lastgroup if label else None
        if name and open_list and bullet and block and (name in block.fields or _deeper(raw, block, number)):
            name = None  # such as "- Emergency fund: 1,800" under the spending
        if label and name:
            if block is None or name in block.fields:
                blocks.append(block := Block())
            block.fields[name] = body[label.end() : LONGEST_LINE].strip("{}[], ")
            block.rows.append(number)
            open_list = name if name in LISTS else None
        elif re.fullmatch(
            r"\W{0,9}(?:end|end (?:of )?figures|(?:plan )?figures)\W{0,9}", body, re.IGNORECASE
        ):
            block, open_list, rows[number] = None, None, ""
        elif block and any(map(str.isalnum, body)) and not raw[number].lstrip().startswith(("```", "~~~")):
            heading = raw[number].lstrip().startswith("#")
            whole = (
                "fund" in block.fields if heading else {"fund_month", "target_month"} <= block.fields.keys()
            )
            last = next(reversed(block.fields))
            if not (open_list or heading or block.fields[last]):  # a value on the line below its label
                block.fields[last] = body[:LONGEST_LINE]
                block.rows.append(number)
            elif raw[number].startswith(("# ", "## ")) or (whole and (heading or not open_list)):
                block, open_list = None, None
            elif open_list:
                block.rows.append(number)
                if not heading and not _heads_a_table(rows, number):
                    block.lists.setdefault(open_list, []).append((_indent(raw[number]), body[:LONGEST_LINE]))
    blocks = [block for block in blocks if len(block.fields) >= FEWEST_FIELDS]
    blocks = [x for x in blocks if x is blocks[0] or {"version", "recommended"} & x.fields.keys()]
    taken = {number for block in blocks for number in block.rows}
    return blocks, [
        row for number, row in enumerate(rows) if number not in taken and any(map(str.isalnum, row))
    ]


def _deeper(raw: list[str], block: Block, number: int) -> bool:
    """Whether a bullet is an item of the open list: the block's own fields have none, or stand further left."""
    first = raw[block.rows[0]][:LONGEST_LINE]
    return not _BULLET.match(tidy(first)) or _indent(raw[number]) > _indent(first)


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip()) if not row.startswith("\t") else 4


def _heads_a_table(rows: list[str], number: int) -> bool:
    below = rows[number + 1] if number + 1 < len(rows) else ""
    return (
        ":" in below and "-" in below and not below.strip("-:, ") and not any(map(str.isdigit, rows[number]))
    )
