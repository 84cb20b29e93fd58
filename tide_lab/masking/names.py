"""People's names: after a cue such as "my name is", and where an everyday word is one."""

import re
from collections.abc import Iterator

from tide_lab.masking.findings import LINK, tokens_of
from tide_lab.masking.people import has_given_name, is_name_or_unknown, is_no_firm
from tide_lab.masking.words import COMPANY, MONTHS, NOT_NAMES

_WORD = r"[A-ZÀ-ÖØ-Þ][^\W\d_]{0,24}(?:['’-](?!s\b)[^\W\d_]{2,24})?(?![\w@])"
_NAME = rf"{_WORD}(?: {_WORD}){{0,2}}"
_TITLE = r"(?:(?:Dr|Doctor|Prof|Professor|Rev|Miss|Mx|Mr|Mrs|Ms)\.? )"
_WHOSE = "first|last|middle|maiden|full|given|family|sur|passenger|customer|guest|patient|user's|holder|legal"
_ANNOUNCED = (
    (
        re.compile("name"),
        re.compile(
            rf"(?i:(?<![a-z])(?:(?:(?:my|his|her|their) |(?:{_WHOSE})(?:['’]s)?[ _]?)name(?:['’]s)?"
            rf"(?= is|['’]s|\W{{0,4}}[:=–-]|(?<=s) ){LINK}"
            rf"|(?:passenger|person|friend|someone|son|daughter|child|customer) named )){_TITLE}?({_NAME})"
        ),
    ),
    (
        re.compile("my name is"),
        re.compile(r"(?i:\bmy name is )([a-z]{2,24}(?: [a-z]{2,24}(?=[.,!]|$| and\b))?)\b"),
    ),
    (re.compile("i['’]m |i am |this is "), re.compile(rf"\b(?:I['’]m|I am|[Tt]his is) {_TITLE}({_NAME})")),
    (re.compile(r"mrs?\b|ms\b"), re.compile(rf"\b(?:Mr|Mrs|Ms)\.? ({_NAME})")),
    (
        re.compile("passenger|customer|holder|patient"),
        re.compile(
            rf"(?:[Pp]assenger|[Cc]ustomer|[Hh]older|[Pp]atient)\*{{0,2}}:\*{{0,2}} ({_WORD} {_NAME})(?![:*])"
        ),
    ),
    (
        re.compile("dob|birth|born"),
        re.compile(rf"\b({_WORD} {_WORD})(?:, | \(| - )(?:DOB|born|[Dd]ate of [Bb]irth)"),
    ),
)
_PERHAPS = (  # a firm or a thing may stand here too, so the name itself must pass a test
    (
        re.compile("i['’]m |i am |this is |call(?:s|ed)? me "),
        re.compile(
            r"\b(?:I['’]m|I am|(?i:(?:hi|hello|hey)(?: there)?[,.!]? this is|call(?:s|ed)? me)) "
            rf"(?!{_TITLE})({_WORD}(?: {_NAME}|(?=[,.!]| and\b| from\b|\Z)))"
        ),
        is_name_or_unknown,
    ),
    (
        re.compile("name"),
        re.compile(rf"(?m)(?:^|[^\w ]) {{0,8}}[Nn]ame\*{{0,2}}:\*{{0,2}} {{1,8}}({_NAME})(?!['’]s)"),
        has_given_name,
    ),
    (re.compile(r"dr\.? |prof"), re.compile(rf"\b{_TITLE}({_WORD} {_NAME})"), has_given_name),
    (
        re.compile("thank|regards|sincerely|cheers|best,"),
        re.compile(
            rf"(?im:\b(?:thanks|thank you|regards|sincerely|cheers|best)[,!.]?)\n\n?({_NAME})\s{{0,4}}\Z"
        ),
        has_given_name,
    ),
    (
        re.compile("@"),
        re.compile(
            rf"\b({_NAME})\"? <(?!(?i:no-?_?reply|support|info|help|sales|billing|orders|news|team|hello))"
            r"[\w.+'-]{1,64}@"
        ),
        is_no_firm,
    ),
)
_ANY_HINT = re.compile("|".join(hint.pattern for hint, *_ in (*_ANNOUNCED, *_PERHAPS)))
_HANDLE = re.compile(r"([a-z]{2,20})[._]([a-z]{2,20})(?:[._]?\d{2,6}|(?=@))(?:@.*)?", re.IGNORECASE)
_LIKE_A_NAME = re.compile(rf"{_WORD}(?:,? (?:[a-z]{{2,3}} )?{_WORD}\.?){{0,3}}")

_GREETING = re.compile(
    r"\b(?:hi|hello|hey|dear|thanks|thank you|i['’]?m|i am|name is|named|mr|mrs|ms|dr)[,.]? \Z", re.IGNORECASE
)
_OPENS_SENTENCE = re.compile(r"(?:\A|[.!?:\n|•-])[\s*_\"“(#>]*\Z")
_AS_SUBJECT = re.compile(
    r"[,!]|['’]s\b|\.?\Z| (?:is|has|was|and|said|says|wants|needs|owes|paid|sent|will|here)\b"
)
_DATE_BEFORE = re.compile(
    r"(?:\d(?:st|nd|rd|th)?(?: of)?|\b(?:in|of|since|until|through|by|during|last|next|this|early|late|mid"
    rf"|for|from|on|vs\.?|than|(?:{'|'.join(MONTHS)})(?:,| and| to| or)))[ -]\Z",
    re.IGNORECASE,
)
_DATE_AFTER = re.compile(
    rf"\.?,? ?['’]?\d|:? [$€£]|(?:,| and| to| or) (?:{'|'.join(MONTHS)})\b"
    r"|(?:['’]s)? (?:spending|budget|total|rent|bill)",
    re.IGNORECASE,
)
_PLACE_BEFORE = re.compile(r"(?i)\b(?:in|at|to|from|via|near|of|into|visit(?:ing)?)[ :*]+\Z|[-–→] ?\Z")
_PLACE_AFTER = re.compile(
    r" to [A-Z]| ?[-–→(]|,? [A-Z]{2}\b| (?i:airport|international|office|store|address)"
)


def announced_names(text: str, lower: str) -> Iterator[str]:
    if not _ANY_HINT.search(lower):
        return
    for hint, pattern in _ANNOUNCED:
        for match in pattern.finditer(text) if hint.search(lower) else ():
            words = match[1].split()
            stop = next((i for i, word in enumerate(words) if word.lower() in NOT_NAMES), len(words))
            if stop and COMPANY.isdisjoint(tokens_of(match[1])):
                yield " ".join(words[:stop])
    for hint, pattern, is_person in _PERHAPS:
        for match in pattern.finditer(text) if hint.search(lower) else ():
            first, *rest = name = match[1].split()
            if len(rest) == 2 and not has_given_name(first):  # Email Sarah Connor <…>
                name = rest if first.lower() in NOT_NAMES or has_given_name(rest[0]) else name
            if is_person(" ".join(name)):
                yield " ".join(name)


def name_in_handle(value: str) -> str | None:
    """The likely name in mia_li_3668 or mia.li@example.com."""
    match = _HANDLE.fullmatch(value)
    if match and NOT_NAMES.isdisjoint(word.lower() for word in match.groups()):
        return " ".join(match.groups())
    return None


def looks_like_name(value: str) -> bool:
    words = tokens_of(value)
    return (
        bool(_LIKE_A_NAME.fullmatch(value)) and COMPANY.isdisjoint(words) and not NOT_NAMES.issuperset(words)
    )


def reads_as_name(text: str, start: int, end: int) -> bool:
    """For a name that is also a word: "Thanks, Will" and "ask May", not "Will it fit?" or "in May"."""
    word = text[start:end]
    before = text[max(start - 24, 0) : start]
    if word.lower() in (*MONTHS, "jan", "mar", "jun") and (
        _DATE_AFTER.match(text, end) or _DATE_BEFORE.search(before)
    ):
        return False
    if _GREETING.search(before):
        return word[0].isupper() or not text[end : end + 2].strip().isalpha()
    if not word.istitle():
        return False
    return not _OPENS_SENTENCE.search(before) or bool(_AS_SUBJECT.match(text, end))


def reads_as_place(text: str, start: int, end: int) -> bool:
    """For a name that is also a town: "from Austin" and "Austin, TX", not "Austin signed it"."""
    return bool(_PLACE_BEFORE.search(text[max(start - 16, 0) : start]) or _PLACE_AFTER.match(text, end))
