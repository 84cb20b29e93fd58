"""Whether a field's value is what the field's name suggests."""

import re

from tide_lab.masking.fields import Role
from tide_lab.masking.names import looks_like_name
from tide_lab.masking.people import has_given_name, is_no_firm
from tide_lab.masking.words import NOT_NAMES

_WHOLE_NUMBER = re.compile(r"(?:[A-Z]{2}\d\d[A-Z\d ]{11,38}|[A-Z]{0,4}-?\d[\d .-]{4,30}\d)")
_CODE = re.compile(r"[A-Z]{6}|(?=.*\d)#?(?=[\w-]*[A-Za-z])[\w-]{5,40}")
_FEWEST_DIGITS = {"account number": 6, "account": 8, "card": 12}
_DIGIT = re.compile(r"\d")


def is_name(role: Role, value: str) -> bool:
    if role not in ("name", "person", "party", "bare name") or "@" in value or value.lower() in NOT_NAMES:
        return False
    if role == "bare name":
        return " " in value and looks_like_name(value) and has_given_name(value)
    return role == "name" or (looks_like_name(value) and (role == "person" or is_no_firm(value)))


def kind_of(role: Role, value: str) -> str | None:
    """The kind of placeholder for the whole value, if it gets one."""
    if role == "secret":
        return None if value.lower() in NOT_NAMES else "SECRET"
    if role == "token":  # not a count of tokens, a coin or a word
        opaque = _DIGIT.search(value) or (len(value) >= 16 and " " not in value)
        return "SECRET" if opaque and len(value) >= (12 if value.isdigit() else 6) else None
    if (
        role in ("label", "merchant", "text", "tag", "name", "person", "party", "bare name", "email")
        or "@" in value
        or value.lower() in NOT_NAMES
    ):
        return None  # an email is found by its shape
    if role == "records":
        return "ID" if _CODE.fullmatch(value) else None
    digits = len(_DIGIT.findall(value))
    if role in _FEWEST_DIGITS:
        whole = _WHOLE_NUMBER.fullmatch(value) and digits >= _FEWEST_DIGITS[role]
        return ("CARD" if role == "card" else "ACCOUNT") if whole else None
    if role == "phone":
        return "PHONE" if digits >= 7 else None
    if role == "birth":
        return (
            "DOB"
            if digits and (not value.isdigit() or re.fullmatch(r"(?:19|20)\d\d|\d{6,}", value))
            else None
        )
    if role == "id":  # "groceries" is a word, and ZFAOYX is a code
        coded = digits or (value.isupper() and value.isalpha()) or (len(value) > 15 and value.isalnum())
        return "ID" if coded and len(value) >= 4 else None
    if role == "person id":
        return "ID"
    return "ADDRESS" if digits or " " in value or role == "city" else None
