"""Postal addresses in free text."""

import re
from collections.abc import Iterator

from tide_lab.masking.findings import CHANGED, LINK, Finding, key_of

_WAYS = (
    "Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Court|Ct|Place|Pl|Way|Terrace|Circle|Parkway"
    "|Pkwy|Highway|Hwy|Square|Trail|Crescent|Close|Gardens|Alley|Plaza|Loop"
)
_UNIT = r"(?:\.?,? (?i:apt|apartment|suite|ste|unit|floor|flat|#)\.? ?#?(?:\d{1,5}[A-Za-z]?|[A-Z]\d{0,4})\b)?"
_POSTCODE = (
    r"(?:[A-Z]{2},? (?:USA,? )?\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}"
    r"|[A-Z]\d[A-Z] \d[A-Z]\d)\b"
)
_TOWN = rf"(?:\.?[,\n] ?(?:[A-Z][A-Za-z.'-]{{1,20}},? ){{1,4}}(?:{_POSTCODE}|\d{{5}}\b))?"
_STREET = re.compile(
    rf"(?<![\w:/#-])(?P<line>\d{{1,6}}[A-Za-z]? (?:(?:[A-Z][\w'.-]{{0,20}}|\d{{1,3}}(?:st|nd|rd|th)) ){{1,4}}"
    rf"(?<!One )(?:{_WAYS}|{_WAYS.upper()})\b(?: [NS][EW]\b)?){_UNIT}{_TOWN}"
)
_OTHER_ADDRESSES = (
    (
        re.compile("address|live|ship|deliver|moved|send|mail"),
        re.compile(
            rf"(?i:(?:address{LINK}|(?:live[sd]?|living) (?:at|on) "
            r"|(?:ship|deliver|moved|send|mail)(?: it)? to )"
            rf"(?P<all>(?P<line>\d{{1,6}}[a-z]? "
            rf"(?:(?!(?:th(?:e|is|at)|an?|my|in|on) )[\w'.-]{{1,20}} ){{1,3}}?"
            rf"(?:{_WAYS})\b)"
            rf"{_UNIT}(?-i:{_TOWN})))"
        ),
    ),
    (re.compile("box "), re.compile(rf"(?P<all>(?P<line>\b(?i:P\.? ?O\.? Box) \d{{1,6}})\b{_TOWN})")),
    (
        re.compile("stra[sß]|str\\.|weg |platz |gasse "),
        re.compile(
            r"(?P<all>(?P<line>\b[A-Z][\w-]{2,30}(?:straße|strasse|str\.|weg|platz|gasse) \d{1,4}[a-z]?))\b"
        ),
    ),
)
_WAY = re.compile(rf" (?:{_WAYS}|{_WAYS.upper()})\b")

# In any layout: capitalised words and numbers, after a cue or before a town and its postcode.
_PART = r"(?:\d{1,6}(?:-\d{1,4})?[A-Za-z]{0,2}|(?:[dl]['’])?(?!I\b)[A-ZÀ-ÖØ-Þ][\w'’-]{0,30})(?![\w@:/]|\.\w)"
_PARTS = rf"{_PART}(?: (?:(?:de[lrsn]?|d[aiou]|l[ae]s?|van|am) ){{0,2}}{_PART}){{0,5}}"
_ANY_LAYOUT = (
    (
        re.compile("address|liv|resid|ship|deliver"),
        re.compile(
            r"(?i:\b(?:(?<!mail )(?<!ip )(?<!mac )(?<!wallet )address"
            rf"{CHANGED}(?= is|\W{{0,3}}:|(?<!address) ){LINK}"
            r"|(?:live[sd]?|living|resides?) at |(?:ship|deliver)(?:ped|ed| it)? to ))"
            rf"(?P<all>(?P<line>{_PARTS})(?:, {_PARTS}){{0,3}})"
        ),
    ),
    (
        re.compile(r" [a-z]{2} \d{5}"),
        re.compile(
            r"(?<![\w:/#,.-])(?P<all>(?P<line>\d{1,6}(?: [A-Z][a-z]{1,20}){1,3}),"
            r"(?: [A-Z][a-z]{1,20}){1,3},? [A-Z]{2} \d{5}(?:-\d{4})?)\b"
        ),
    ),
)
_NUMBER_AND_WORD = re.compile(r"(?=.*\d).*[^\W\d_]{3}")


def find_addresses(text: str, lower: str) -> Iterator[Finding]:
    if " " not in text:
        return
    covered = bytearray(len(text))
    for finding in _in_known_layouts(text, lower):
        covered[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
        yield finding
    for hint, pattern in _ANY_LAYOUT:
        for match in pattern.finditer(text) if hint.search(lower) else ():
            start, end = match.span("all")
            if not covered[start] and " " in match["line"] and _NUMBER_AND_WORD.match(match["all"]):
                covered[start:end] = b"\1" * (end - start)
                yield Finding(start, end, "ADDRESS", (key_of("", match["line"]),))


def _in_known_layouts(text: str, lower: str) -> Iterator[Finding]:
    if _WAY.search(text):
        for match in _STREET.finditer(text):
            yield Finding(*match.span(), "ADDRESS", (key_of("", match["line"]),))
    for hint, pattern in _OTHER_ADDRESSES:
        if hint.search(lower):
            for match in pattern.finditer(text):
                yield Finding(*match.span("all"), "ADDRESS", (key_of("", match["line"]),))
