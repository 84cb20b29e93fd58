"""Whether a run of digits is a phone number, by the numbering plans in `phonenumbers` and the words around it."""

import re
from functools import lru_cache

# The countries whose national layouts are known with no cue. After a cue or a plus sign, any number is.
_REGIONS = (
    *("GB", "IE", "AU", "NZ", "ZA", "IN", "FR", "DE", "AT", "CH", "NL", "BE", "ES", "PT", "IT", "SE", "NO"),
    *("DK", "FI", "PL", "CZ", "HU", "RO", "GR", "TR", "RU", "UA", "BR", "MX", "AR", "JP", "KR", "CN", "ID"),
    *("PH", "NG"),
)
_NORTH_AMERICAN = re.compile(r"(?:(?:00)?1[ .-]?)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([ .])\d{3}(?:\1\d{3})+")
_PHONE_WORD = (
    r"(?<![a-z])(?:(?:tele|cell|i)?phone|tel|tél|t[eé]l[eé](?:fono?|phone|fone)|mobile?|móvil|handy|cell|landline|fax"
    r"|whatsapp|sms|(?:desk|home|work|office)(?=:)|(?:my|new|contact|her|his) number)(?![a-z])"
    "|电话|電話|手机|手機|携帯|전화"
)
_VERB = r"(?<![a-z])(?:call|text|reach|ring|dial|contact|messag|answer)(?:e?[ds]|e|ing)?"
_CUE_BEFORE = re.compile(
    rf"(?i)(?:(?:{_PHONE_WORD})"
    r"(?:(?!order|account|invoice|serial|imei|ref|id\b|bill|cost)[^\d.!?$€£]|\.(?= ?\Z)){0,30}"
    rf"|{_VERB}(?: (?:me|us|her|him|them|back|at|on|to))*:? )\Z"
)
_CUE_AFTER = re.compile(r"(?i)[ -]{0,2}\(?(?:mobile|cell|fax|home|work|office)\b")
_OTHER_NUMBER = re.compile(
    r"(?i)(?:#|\b(?:order|invoice|tracking|ref(?:erence)?|isbn|sku|serial|part|ticket|case|code|id)\b"
    r"(?: (?:number|no\.?|is))*)[ :#]*\Z"
)


def is_phone(number: str, digits: str, before: str, after: str) -> bool:
    if not 7 <= len(digits) <= 17:
        return False
    if number.startswith(("+", "(+")):
        return _is_possible("+" + number.lstrip("(+"))
    if _NORTH_AMERICAN.fullmatch(number):
        return True
    if len(digits) <= 15 and _CUE_BEFORE.search(before):
        return digits != number or not digits.endswith("0000")  # "reach 1000000"
    if digits == number or _THOUSANDS.fullmatch(number) or _OTHER_NUMBER.search(before):
        return False
    if digits.startswith("00"):
        return _is_possible("+" + number[2:])
    return bool(_CUE_AFTER.match(after)) or _is_national(number, digits)


@lru_cache(maxsize=1024)
def _is_possible(number: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_possible_number(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False


@lru_cache(maxsize=1024)
def _is_national(number: str, digits: str) -> bool:
    """Nearly any digits are valid somewhere, so they must open with a trunk prefix or be grouped as there."""
    import phonenumbers

    groups = re.findall(r"\d+", number)
    if len(digits) < 9 and len(groups) < 4 and number[0] != "(":
        return False
    for region in _REGIONS:
        try:
            parsed = phonenumbers.parse(digits, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number_for_region(parsed, region):
            usual = re.findall(
                r"\d+", phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
            )
            if usual == groups or (number[0] in "0(" and "".join(usual) == digits):
                return True
    return False
