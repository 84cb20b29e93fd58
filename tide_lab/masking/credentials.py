"""The numbers of identity documents, and secrets, in free text."""

import re
from collections.abc import Iterator

from tide_lab.masking.findings import CHANGED, LINK, Finding, is_amount, key_of

_NUMBER = r"(?: (?:number|no\.?|num|#))"
_DOCUMENT = (
    rf"(?i:(?:driv(?:er['’]?s?|ing) licen[sc]e|national (?:insurance|id)|nino|aadhaa?r|cpf|my social|my sin"
    rf"|social insurance|tax(?:payer)? id|id card){_NUMBER}?"
    rf"|(?:ni|nhs|tax|licen[sc]e|medicare|member(?:ship)?|customer|policy){_NUMBER})"
    rf"|(?:SIN|I?TIN|DNI|NIE|NIF){_NUMBER}?"
)
_PATTERNS = (
    (
        "ID",
        re.compile(
            r"licen|national|nino|aadha|cpf|social|tax|id card|medicare|member|policy|customer n"
            r"|\b(?:ni|nhs|sin|i?tin|dni|nie|nif)\b"
        ),
        re.compile(
            rf"\b(?:{_DOCUMENT})(?![A-Za-z]){CHANGED}{LINK}(?!\d{{4}}-\d\d-\d\d\b|\d+\.\d\d?\b)"
            r"((?=(?:[ .-]?[A-Z\d]){6}|\w{6})(?:[A-Z]{1,5}[ -]|[A-Za-z]{0,5})\d[A-Za-z\d]{0,20}"
            r"(?:[ .-]\d{2,8}){0,4}(?: ?[A-D]|-\d)?)(?!\w)"
        ),
    ),
    (
        "SECRET",
        re.compile(r"cv[vc]|\bpin\b|code|otp"),
        re.compile(
            r"(?i)\b(?:cv[vc]2?|pin|otp|passcode|(?:security|verification|one-time) code)(?: code| number)?"
            rf"{CHANGED}{LINK}(\d{{3,8}})(?!\w|[.,-]\d)"
        ),
    ),
    (
        "SECRET",
        re.compile("passw|api.?key|token|secret|bearer"),
        re.compile(
            rf"(?i)(?<![a-z])(?:(?:password|passwd|api[ _-]?key|(?:access|auth|api)[ _]token|secret[ _]key)"
            rf"(?![a-z]){CHANGED}{LINK}|bearer )(?=[^\s\"']{{0,60}}\d)(?!\d{{1,2}}[-+–])"
            r"([^\s\"'`<>,;*]{5,2000}[^\s\"'`<>,;*.)])"
        ),
    ),
)
_ANY_HINT = re.compile("|".join(hint.pattern for _, hint, _ in _PATTERNS))


def find_credentials(text: str, lower: str) -> Iterator[Finding]:
    if len(text) < 7 or not _ANY_HINT.search(lower):
        return
    for kind, hint, pattern in _PATTERNS:
        for match in pattern.finditer(text) if hint.search(lower) else ():
            if not is_amount(text, *match.span(1)):
                yield Finding(*match.span(1), kind, (key_of(kind, match[1]),))
