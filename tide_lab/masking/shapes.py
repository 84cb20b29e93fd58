"""Personal data that shows in free text by its shape, or by the words before it.

Every repeat is bounded or anchored to the start of a run, so the time is linear in the text.
"""

import ipaddress
import re
from collections.abc import Iterator
from importlib import import_module

from tide_lab.masking.credentials import find_credentials
from tide_lab.masking.dates import YEARLESS, find_dates
from tide_lab.masking.findings import CHANGED, LINK, Finding, is_amount, key_of
from tide_lab.masking.phones import is_phone

_EMAIL = re.compile(
    r"(?<![\w.+%-])(?:[\w.+-]|%(?!40))++(?:'\w[\w.+-]{0,64}+)?(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}"
)
_DIGITS = re.compile(
    r"(?<![^\W_])(?<!\d[.,](?=\d{1,3}\b))\+?(?:\(\+?\d{1,5}\)[ -]?|0\d{2,4} ?/ ?(?=\d{3}))?"
    r"\d++(?:(?:[ .-]| ?\(\d{1,4}\)[ -]?)\d++)*+"
)
_CARD = re.compile(r"(?<!\d)(?:[2-6]\d{12,18}|[2-6]\d{3}([ .-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?!\d)")
_SSN = re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b", re.IGNORECASE | re.ASCII)
_IBAN_HINT = re.compile(r"[0-9](?<=[A-Za-z]{2}[0-9])[0-9]")  # a search that starts with a digit is fast
_UUID = re.compile(r"(?<![0-9a-fA-F])[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}(?![0-9a-fA-F])")

_IN_A_RUN = re.compile(
    r"(?<![\w+])(?<!\d[.-])(?:\+?1[ .-]?)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d|[.-]\d)"
)
_EXTENSION = re.compile(r" ?(?:x|ext\.? ?)\d{1,5}\b")
_IP = re.compile(
    r"(?<![\w.])(?<![\d:]:)(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{1,4}(?!:))(?!\w|\.\d)"
)
_VERSION = re.compile(
    r"(?i)(?:\b(?:v|ver|version|build|release|firmware|section|chrome|update)\W{0,4}|[a-z]/|==)\Z"
)
# Identity numbers whose layout and check digits need no cue, with their modules in python-stdnum.
_CHECKED_IDS = re.compile(
    r"(?<![\w.-])(?:(?P<br_cpf>\d{3}\.\d{3}\.\d{3}-\d\d)|(?P<es_dni>\d{8}-?[A-Z])|(?P<es_nie>[XYZ]-?\d{7}-?[A-Z])"
    r"|(?P<it_codicefiscale>[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z])|(?P<fi_hetu>\d{6}[-A]\d{3}[\dA-Z])"
    r"|(?P<se_personnummer>(?:\d\d)?\d{6}-\d{4})|(?P<fr_nir>[12] \d\d \d\d \d\d \d{3} \d{3} \d\d)"
    r"|(?P<cn_ric>\d{17}[\dX]))(?![\w-])"
)

_NUMBER = r"(?:[ _]?(?:number|no\.?|num|#))?"
_CUES = (  # the kind, how many digits it has, and the words that announce it
    ("ID", range(6, 13), rf"(?:routing|sort code|ssn|social security|passport){_NUMBER}{CHANGED}"),
    ("CARD", range(12, 20), rf"(?:card|visa|mastercard|amex){_NUMBER}"),
    ("ACCOUNT", range(6, 21), rf"(?:account|acct\.?|a/c)[ _]?(?:number|no\.?|num|#){CHANGED}"),
    ("ACCOUNT", range(8, 21), rf"(?:account|acct\.?|a/c|checking|savings){_NUMBER}"),
    ("ADDRESS", range(5, 10), r"(?:zip|postal|post)(?:[ _]?code)?"),
)
_ANNOUNCED = [
    (kind, sizes, re.compile(rf"(?i)(?<![a-z]){cue}{LINK}(?<!\w_)\Z")) for kind, sizes, cue in _CUES
]
_CUE_WORD = re.compile(  # one of these is in every cue, and looking for them costs far less
    "routing|sort|ssn|social|passport|card|visa|amex|acc|a/c|checking|savings|zip|post"
)
_LABELLED_ID = re.compile(
    r"(?i:(?<![a-z])(?:(?:user|customer|member|client|patient|employee|account|my)[ _]?id|user[ _]?name"
    rf"|passport{_NUMBER}))(?![a-zA-Z]){LINK}(?=[\w.-]{{0,40}}\d)([^\W_][\w.-]{{1,62}}[^\W_])(?![\w@])"
)
_BOOKING_CODE = re.compile(
    rf"(?i:(?:reservation|booking|confirmation) (?:id|code|number|ref(?:erence)?)){LINK}(?!\d+\b)([A-Z\d]{{6}})\b"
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
_FEWEST_DIGITS = 5  # as a postcode has


def find_shapes(text: str, lower: str, whole: str) -> Iterator[Finding]:
    """`whole` is the text with its Chinese and Japanese letters, which are blanked in `text`."""
    if "@" in text or "%40" in text:
        matches = [*_EMAIL.finditer(text)] or filter(
            None, [_EMAIL.fullmatch(whole) if "¦@" in text else None]
        )
        for match in matches:
            yield Finding(*match.span(), "EMAIL", (key_of("EMAIL", match[0].replace("%40", "@")),))
    if "reservation " in lower or "booking " in lower or "confirmation " in lower:
        yield from (_found("ID", match, 1) for match in _BOOKING_CODE.finditer(text))
    if not (count := len(_DIGIT.findall(text))):
        return
    yield from find_credentials(text, lower)
    numbers = _numbers(text, lower, whole, count) if count >= _FEWEST_DIGITS else ()
    for finding in (*numbers, *_codes(text, lower), *_dates(text, lower), *_ip_addresses(text)):
        if not is_amount(text, finding.start, finding.end):
            yield finding


def _found(kind: str, match: re.Match[str], group: int | str = 0) -> Finding:
    return Finding(*match.span(group), kind, (key_of(kind, match[group]),))


def _numbers(text: str, lower: str, whole: str, count: int) -> Iterator[Finding]:
    """`count` is that of the digits in the whole text."""
    longest = 0
    for run in _DIGITS.finditer(text):
        if len(run[0]) < 5 or _IS_DATE.match(run[0]):
            continue
        start, end = run.span()
        digits = key_of("", run[0])
        longest = max(longest, len(digits))
        extension = _EXTENSION.match(text, end)
        if (text[end : end + 1].isalpha() and not extension) or _IS_QUANTITY.fullmatch(run[0]):
            continue
        before = whole[max(start - 60, 0) : start]
        kinds = (kind for kind, sizes, cue in _ANNOUNCED if len(digits) in sizes and cue.search(before))
        if kind := next(kinds, "") if _CUE_WORD.search(before.lower()) else "":
            yield _found(kind, run)
        elif not (_SSN.fullmatch(run[0]) or (_IP.fullmatch(run[0]) and _is_ip(run[0]))) and is_phone(
            run[0], digits, before, text[end : end + 12]
        ):
            yield Finding(start, extension.end() if extension else end, "PHONE", (digits[-10:],))
        elif 7 <= len(digits) <= 24:
            yield Finding(start, end, "", (digits, digits[-10:]) if len(digits) <= 13 else (digits,))
        if len(digits) > 11:  # a phone number with another number beside it
            yield from (_found("PHONE", match) for match in _IN_A_RUN.finditer(text, start, end))
    if longest >= 9 or (count >= 9 and ":" in text and len(text) > 20):
        yield from (_found("CARD", m) for m in _CARD.finditer(text) if _is_valid("luhn", key_of("", m[0])))
        yield from (_found("ID", match) for match in _SSN.finditer(text))
    if longest >= 7 or (count >= 7 and len(text) >= 16 and lower != text):
        for match in _CHECKED_IDS.finditer(text):
            if _is_valid(str(match.lastgroup).replace("_", "."), match[0]):
                yield _found("ID", match)


def _codes(text: str, lower: str) -> Iterator[Finding]:
    """Those that mix letters with digits, and so may have few digits."""
    if len(text) >= 15:
        if _IBAN_HINT.search(text):
            yield from _ibans(text)
        if text.count("-") >= 4:
            yield from (_found("ID", match) for match in _UUID.finditer(text))
    if " id" in lower or "_id" in lower or "user" in lower or "rid" in lower or "passport" in lower:
        yield from (_found("ID", match, 1) for match in _LABELLED_ID.finditer(text))


_IS_DATE = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4})(?: \d\d)?\Z")
_IS_QUANTITY = re.compile(
    r"\+?\d+\.\d{1,6}|\d+\.\d+|[1-9]\d{0,3}00-[1-9]\d{0,3}00|20\d\d-20\d\d"
)  # or a range of them


def _is_valid(standard: str, number: str) -> bool:
    """Whether a number's check digits hold, by one of python-stdnum's modules."""
    return bool(import_module(f"stdnum.{standard}").is_valid(number))


def _is_ip(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    if address.version == 6:
        return len(text) > 8  # not ::1, or a slice such as [1::2]
    return not (address.is_loopback or address.is_unspecified or address.is_reserved)


def _ip_addresses(text: str) -> Iterator[Finding]:
    if text.count(".") >= 3 or text.count(":") >= 7 or "::" in text:
        for match in _IP.finditer(text):
            if _is_ip(match[0]) and not _VERSION.search(text[max(0, match.start() - 16) : match.start()]):
                yield _found("IP", match)


def _ibans(text: str) -> Iterator[Finding]:
    for match in _IBAN.finditer(text):
        written = match[0]
        while len(code := written.replace(" ", "")) >= 15:  # a short word after it reads as one more group
            if _is_valid("iso7064.mod_97_10", code[4:] + code[:4]):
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
