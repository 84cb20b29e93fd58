"""What the name of a field says about its value."""

import re
from functools import lru_cache
from typing import Any, Literal

from tide_lab.masking.words import FILLERS, MERCHANTS, PEOPLE, THINGS

Role = Literal[
    "text",  # nothing is known
    "tag",  # a dimension or a setting: as text, but one word alone is not guessed to be a name
    "name",
    "person",  # a name or a handle if it looks like one, as under "customer"
    "party",  # a person or a firm, as under "payer"
    "bare name",  # a `name`: the fields beside it, or else its value, say whose
    "line",  # of an address, if the fields beside it say so
    "secret",
    "token",  # a secret if it looks like one
    "email",
    "phone",
    "street",
    "postcode",
    "city",
    "birth",
    "account number",
    "account",  # its number, or else its name or balance
    "card",
    "id",
    "records",  # such as "reservations": ids, where they are listed as bare codes
    "person id",
    "amount",
    "merchant",  # or a product or a place: "Trader Joe's" is not about Joe
    "label",  # a code, or the name of some other thing, such as "Joe's savings"
    "keep",
]
Place = tuple[str, Role | None]  # of a field's value: the key that it stands under, and its role

_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[A-Z]+(?![a-z])s?|[A-Z]?[a-z]+")
_ENDINGS: dict[Role, str] = {
    "label": "model_id|last_?four|last|mask|ending_in",
    "birth": "dob|birth_?(?:date|day)|date_?of_?birth|born(?:_on)?|birth_year|year_of_birth|dob_year",
    "secret": "password|passwd|passcode|passphrase|secret|^pwd|^pin|(?:card|atm)_pin|cv[vc]|security_code|^otp",
    "token": "(?:api|access|secret|private|licen[sc]e)_?key|(?<!page_)(?<!next_)(?<!per_)token|authorization",
    "email": "e_?mail(?:_address)?",
    "phone": "(?:tele)?phone(?:_?(?:number|no|num))?|(?:mobile|cell|fax|contact)_number|mobile|^cell|tel|fax",
    "account number": "(?:account|acct)_?(?:number|no|num)|iban",
    "account": "account|acct",
    "card": "(?:card|cc)(?:_?(?:number|no|num))?|pan",
    "person id": "user_?(?:name|id)|^login|^handle|screen_name|ssn|(?:tax|national)_id|ip(?:_address)?"
    "|(?:passport|social_security|driv(?:er|ing)_licen[sc]e|national_insurance|aadhaa?r)(?:_number|_no)?"
    "|(?:tax|taxpayer|ni|nhs|licen[sc]e|medicare)_(?:number|no)|nino|cpf|dni|^(?:sin|i?tin|ni[ef]|bsn|pesel)",
    "name": "(?:first|last|middle|given|family|sur|fore|maiden)_?name|[fl]name|name_on_card",
    "street": "address(?:_?line)?|addr|street(?:_name)?",
    "postcode": "zip(?:_?code)?|post(?:al)?_?code",
    "id": "id|uuid|guid|(?:routing|confirmation|policy|membership|loyalty)_(?:number|code)|sort_code"
    "|routing(?:_no)?|aba|bsb",
}
_BY_ENDING = [(role, re.compile(rf"(?:^|_)(?:{ending})$")) for role, ending in _ENDINGS.items()]
_AMOUNT = re.compile(
    r"(?:^|_)(?:amount|price|total|balance|cost|fee|cent|dollar|usd|eur|gbp|spent|spend|income|limit|sum)(?:_|$)"
)
_LABELS = THINGS | {"type", "kind", "status", "month", "origin", "destination", "code", "color", "source"}
_OF_A_MERCHANT = {"category", "rating", "hour", "price", "cuisine", "website", "sku", "mcc"}
_RECORDS = {"reservation", "booking", "order", "ticket", "invoice", "claim", "transaction"}
_PARTIES = frozenset({"payer", "payor", "speaker"})
_HELD_BY_NUMBER = ("phone", "account", "card", "email")


@lru_cache(maxsize=4096)
def words_of(key: str) -> tuple[str, ...]:
    """In the singular: savedPassengers gives saved, passenger."""
    words = (word.lower() for word in _WORD.findall(key[:200]))
    return tuple(
        word[:-2] if word == "addresses" else word[:-1] if word[-1] == "s" and word[-2:] != "ss" else word
        for word in words
    )


@lru_cache(maxsize=4096)
def role_of(key: str, parent: str) -> Role:
    """`parent` is the key that holds this field's object, or at the top the tool's name."""
    words, above = words_of(key), words_of(parent)
    if not words:
        return "text"
    joined, last = "_".join(words), words[-1]
    if above[-1:] == ("name",) and joined in ("first", "last", "middle", "given", "family", "full"):
        return "name"
    if above[-1:] == ("address",) and last in ("line", "number", "unit", "apartment", "formatted"):
        return "street"
    if re.fullmatch("line_?[1-3]", key.lower()):
        return "street" if above[-1:] in (("shipping",), ("billing",), ("delivery",)) else "line"
    if _PARTIES.intersection(words[-1:] if last != "name" else words[-2:-1] or above[-1:]):
        return "party"
    if joined in ("number", "value") and (inherited := role_of(parent, "")) in _HELD_BY_NUMBER:
        return "account number" if inherited == "account" else inherited
    for role, ending in _BY_ENDING:
        if ending.search(joined):
            return "person id" if role == "id" and _whose(words[:-1] or above) == "name" else role
    if last in ("name", "fullname", "nickname"):
        own = tuple(word for word in words[:-1] if word not in ("full", "display", "legal", "preferred"))
        if whose := _whose(own or above):
            return whose
        if own:
            return "label"
        return "bare name" if joined in ("name", "nickname", "display_name") else "person"
    if last in ("city", "town"):
        return "city"
    if _AMOUNT.search(joined):
        return "amount"
    if last in _RECORDS and key.lower().endswith("s"):
        return "records"
    if last in PEOPLE - {"billing", "shipping", "identity"}:
        return "person"
    return "merchant" if last in MERCHANTS else "label" if last in _LABELS else "text"


@lru_cache(maxsize=256)
def places_of(names: tuple[str, ...], parent: str, outer: Role | None, keeps: Any) -> list[Place]:
    """For each field of an object whose own role is `outer`. `keeps` tests a name against `[masking] keep`."""
    return [_place(name, parent, outer, names, keeps) for name in names]


def _place(key: str, parent: str, outer: Role | None, beside: tuple[str, ...], keeps: Any) -> Place:
    role = role_of(key, parent)
    # In {"users": {"u17": {…}}}, the inner object is still one of the users.
    under = parent if role == "text" and _DIGIT.search(key) else key
    if outer is None:
        return under, None
    if keeps and (keeps(key) or keeps(f"{parent}.{key}")):
        return under, "keep"
    if outer == "keep" and role in ("text", "id", "records", "label"):
        return under, "keep"
    if outer == "tag" and role == "text":
        return under, "tag"
    if outer == "birth" and role in ("text", "label") and key.lower() not in ("type", "format", "source"):
        return under, "birth"
    return under, _settle(role, frozenset(beside), parent) if role in ("bare name", "city", "line") else role


@lru_cache(maxsize=512)
def _settle(role: Role, keys: frozenset[str], parent: str) -> Role:
    """Decides a `name`, a `line1` or a `city` by the fields beside it."""
    roles = {role_of(key, "") for key in keys}
    words = {word for key in keys for word in words_of(key)}
    if role == "line":
        return "street" if roles & {"postcode", "city"} else "text"
    if role == "city":
        postal = roles & {"street", "postcode"} or "address" in words_of(parent)
        return "city" if postal and _whose(words_of(parent)) != "merchant" else "merchant"
    if "birth" in roles or "age" in keys:
        return "name"
    if words & _OF_A_MERCHANT:
        return "merchant"
    return "name" if roles & {"email", "phone", "street"} else "bare name"


def _whose(words: tuple[str, ...]) -> Literal["name", "merchant", "label"] | None:
    """The role of the name of whatever these words are about."""
    if "by" in words:  # find_user_by_order is about the user
        words = words[: words.index("by")]
    subject = next((word for word in reversed(words) if word not in FILLERS), None)
    if subject in PEOPLE or (subject is None and "profile" in words):
        return "name"
    return "merchant" if subject in MERCHANTS else "label" if subject in THINGS else None
