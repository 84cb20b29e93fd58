"""Personal data that shows in free text by its shape, or by the words before it.

Every repeat is bounded or anchored to the start of a run, so the time is linear in the text.
"""

import re
from collections.abc import Iterator

from tide_lab.masking.addresses import find_addresses
from tide_lab.masking.credentials import find_credentials
from tide_lab.masking.dates import YEARLESS, find_dates
from tide_lab.masking.findings import CHANGED, LINK, Finding, is_amount, key_of

_EMAIL = re.compile(
    r"(?<![\w.+%-])(?:[\w.+-]|%(?!40))++(?:'\w[\w.+-]{0,64}+)?(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}"
)
_DIGITS = re.compile(
    r"(?<![^\W_])(?<!\d[.,](?=\d{1,3}\b))\+?(?:\(\d{1,4}\) ?)?\d++(?:(?:[ .-]| ?\(\d{1,4}\) ?)\d++)*+"
)
_CARD = re.compile(r"(?<!\d)(?:[2-6]\d{12,18}|[2-6]\d{3}([ .-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?!\d)")
_PHONE = re.compile(
    r"(?<![\w+])(?<!\d[.-])(?:(?:\+?1[ .-]?)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\+[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\) ?)?\d(?:[ -]?\d){6,11}"
    r"|0\d{2,4} \d{3,4} ?\d{3,4}|0\d(?: \d\d){4})(?!\w|[.-]\d)"
)
_SSN = re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b", re.IGNORECASE | re.ASCII)
_UUID = re.compile(r"(?<![0-9a-fA-F])[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}(?![0-9a-fA-F])")

_NUMBER = r"(?:[ _]?(?:number|no\.?|num|#))?"
_CUES = (  # the kind, how many digits it has, and the words that announce it
    ("ID", range(6, 13), rf"(?:routing|sort code|ssn|social security|passport){_NUMBER}{CHANGED}"),
    ("CARD", range(13, 20), rf"(?:card|visa|mastercard|amex){_NUMBER}"),
    ("ACCOUNT", range(6, 21), rf"(?:account|acct\.?|a/c)[ _]?(?:number|no\.?|num|#){CHANGED}"),
    ("ACCOUNT", range(8, 21), rf"(?:account|acct\.?|a/c|checking|savings){_NUMBER}"),
    (
        "PHONE",
        range(7, 16),
        rf"(?:phone|mobile|cell|tel\.?|fax|whatsapp|(?:my|new|contact) number){_NUMBER}{CHANGED}",
    ),
    (
        "PHONE",
        range(7, 16),
        r"(?:call|text|reach|ring|phone|whatsapp|sms|contact)(?: me| us| her| him)?(?: back)?(?: at| on| me)",
    ),
    ("ADDRESS", range(5, 10), r"(?:zip|postal|post)(?:[ _]?code)?"),
)
_ANNOUNCED = [
    (kind, sizes, re.compile(rf"(?i)(?<![a-z]){cue}{LINK}(?<!\w_)\Z")) for kind, sizes, cue in _CUES
]
_CUE_WORD = re.compile(  # one of these is in every cue, and looking for them costs far less
    "routing|sort|ssn|social|passport|card|visa|amex|acc|a/c|checking|savings"
    "|phone|mobile|cell|tel|fax|whatsapp|number|call|text|reach|ring|sms|contact|zip|post"
)
_LABELLED_ID = re.compile(
    r"(?i:(?<![a-z])(?:(?:user|customer|member|client|patient|employee|account|my)[ _]?id|user[ _]?name"
    rf"|passport{_NUMBER}))(?![a-zA-Z]){LINK}(?=[\w.-]{{0,40}}\d)([^\W_][\w.-]{{1,62}}[^\W_])(?![\w@])"
)

_BIRTH = r"(?<![a-z])(?:born|birth[ _]?(?:day|date)?|dob|d\.o\.b\.?|b-?day)(?![a-z])"
_BIRTH_CUE = re.compile(_BIRTH, re.IGNORECASE)
_BIRTH_BEFORE = re.compile(
    rf"(?:{_BIRTH}(?: (?:of|for|in) [\w\[\]' ]{{1,40}}?)?(?:'s|,)?{LINK}"
    r"(?:(?:on|of|as|to|the|it's|should be) ){0,2}"
    r"[*\"']{0,2})\Z",
    re.IGNORECASE,
)
_BIRTH_AFTER = re.compile(rf" ?(?:\(|is (?:my|his|her|their) )(?:date of )?{_BIRTH}", re.IGNORECASE)
_BIRTHDAY = re.compile(
    rf"{_BIRTH}{LINK}(?:on |in )?({YEARLESS}|(?:19|20)\d\d(?![.-]\d))(?![\w/]|,? ['’]?\d)", re.IGNORECASE
)

_DIGIT = re.compile(r"\d")


def find_shapes(text: str, lower: str) -> Iterator[Finding]:
    if "@" in text or "%40" in text:
        for match in _EMAIL.finditer(text):
            yield Finding(*match.span(), "EMAIL", (key_of("EMAIL", match[0].replace("%40", "@")),))
    if not _DIGIT.search(text):
        return
    yield from find_credentials(text, lower)
    for finding in (*_numbers(text, lower), *_dates(text, lower), *find_addresses(text, lower)):
        if not is_amount(text, finding.start, finding.end):
            yield finding


def _found(kind: str, match: re.Match[str], group: int | str = 0) -> Finding:
    return Finding(*match.span(group), kind, (key_of(kind, match[group]),))


def _numbers(text: str, lower: str) -> Iterator[Finding]:
    longest = 0
    cued = _CUE_WORD.search(lower)
    for run in _DIGITS.finditer(text):
        if len(run[0]) < 5 or _IS_DATE.match(run[0]):
            continue
        digits = key_of("", run[0])
        longest = max(longest, len(digits))
        if text[run.end() : run.end() + 1].isalpha() or _IS_QUANTITY.fullmatch(run[0]):
            continue
        kinds = (
            kind
            for kind, sizes, cue in _ANNOUNCED
            if len(digits) in sizes and cue.search(text, max(run.start() - 60, 0), run.start())
        )
        if kind := next(kinds, "") if cued else "":
            yield _found(kind, run)
        elif 7 <= len(digits) <= 24:
            yield Finding(*run.span(), "", (digits, digits[-10:]) if len(digits) <= 13 else (digits,))
    if longest >= 9 or (":" in text and len(text) > 20):
        yield from (_found("CARD", m) for m in _CARD.finditer(text) if _passes_luhn(key_of("", m[0])))
        yield from (_found("PHONE", match) for match in _PHONE.finditer(text))
        yield from (_found("ID", match) for match in _SSN.finditer(text))
    if len(text) >= 15:
        yield from _ibans(text)
        if text.count("-") >= 4:
            yield from (_found("ID", match) for match in _UUID.finditer(text))
    if " id" in lower or "_id" in lower or "user" in lower or "rid" in lower or "passport" in lower:
        yield from (_found("ID", match, 1) for match in _LABELLED_ID.finditer(text))


_IS_DATE = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4})(?: \d\d)?\Z")
_IS_QUANTITY = re.compile(r"\+?\d+\.\d+|[1-9]\d{0,3}00-[1-9]\d{0,3}00|20\d\d-20\d\d")  # or a range of them


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _ibans(text: str) -> Iterator[Finding]:
    for match in _IBAN.finditer(text):
        written = match[0]
        while len(code := written.replace(" ", "")) >= 15:  # a short word after it reads as one more group
            if int("".join(str(int(sign, 36)) for sign in code[4:] + code[:4])) % 97 == 1:
                yield Finding(match.start(), match.start() + len(written), "ACCOUNT", (code.lower(),))
                break
            written = written.rpartition(" ")[0]


def _dates(text: str, lower: str) -> Iterator[Finding]:
    cued = ("b" in lower) and _BIRTH_CUE.search(text)
    for start, end, keys in find_dates(text):
        born = cued and (
            _BIRTH_BEFORE.search(text, max(start - 90, 0), start) or _BIRTH_AFTER.match(text, end)
        )
        yield Finding(start, end, "DOB" if born else "", keys)
    if cued:
        yield from (_found("DOB", match, 1) for match in _BIRTHDAY.finditer(text))


def asks_birth_date(text: str) -> bool:
    return bool(_BIRTH_CUE.search(text))
