"""Postal addresses in free text: a street line, then the unit, town, region and postcode that follow it."""

import re
from collections.abc import Iterator

from tide_lab.masking.findings import CHANGED, LINK, Finding, is_amount, key_of, tokens_of
from tide_lab.masking.lexicon import lexicon
from tide_lab.masking.words import MONTHS, NOT_NAMES, WEEKDAYS, word_set

_LETTER = r"[^\W\d_]"
_WORD = rf"{_LETTER}(?:{_LETTER}|['’.-](?={_LETTER})){{0,40}}"
_CAPITALISED = rf"(?:[dl]['’])?(?![a-zß-ÿ]|(?i:apt|suite|unit|flat)\b){_WORD}"
_LINKING = r"(?:(?:[ey]|de[lrsn]?|d[aiou]s?|dell[aeo]|dei|l[ae]s?|los|van|von|am|an|im|upon|on) )"
_NAME = rf"{_LINKING}{{0,2}}{_CAPITALISED}(?:\.? {_LINKING}{{0,2}}{_CAPITALISED}){{0,3}}"
_HOUSE = r"\d{1,6}(?:[/-]\d{1,4})?(?:[A-Za-z]| bis| ter)?(?![\w%:/]|[.,-]\d)"
_START = r"(?<![\w:/#$€£-])(?<!\d[.,])"

# English: "12 Alder Lane". After these words it is surely a street; other types, such as Drive, are nouns too.
_SURE = word_set(
    "street st avenue ave road rd boulevard blvd lane ln crescent terrace parkway pkwy highway hwy"
)
_USUAL = word_set(
    "drive dr court ct place pl way circle square sq trail close gardens alley plaza loop mews grove"
)
_NO_STREET = word_set("""
    wheel hard flash usb disk state thumb test gb tb one two day days hour minute min minutes mile miles km lane
    the this that a an my your our in on at to for of and or per is are was by from with people
""")
_ENGLISH = re.compile(rf"{_START}{_HOUSE},? (?=((?:(?:{_WORD}\.?|\d{{1,3}}(?:st|nd|rd|th)) ){{1,4}}{_WORD}))")

# Other languages put the type before the name, or join it to its end, and most put the number last.
_TYPE_FIRST = (
    r"(?:rue|avenue|boulevard|chemin|all[ée]e|impasse|quai|calle|avenida|paseo|camino|carrer|ronda|viale|piazza"
    r"|corso|vicolo|r[uú]a|travessa|praça|estrada|ulica|aleja|strada|(?:ul|av|avda|bd|al|os|str)\.|c/)"
)
_AMBIGUOUS_FIRST = r"(?:Via|Place|Plaza|Largo|Route|Cours)"
_TYPE_JOINED = (
    r"(?:stra(?:ß|ss)e|str\.|weg|platz|gasse|allee|damm|ufer|straat|laan|plein|gracht|kade|dreef|singel|gatan|gata"
    r"|vägen|väg|gränd|vej|gade|stræde|veien|vegen|vei|katu|ntie|kuja|braut|vegur|stræti)"
)
_TYPE_APART = (
    r"(?:stra(?:ß|ss)e|str\.|weg|platz|gasse|allee|utca|u\.|útja|út|tér|körút|ulice|ulica|cesta|gate|väg|vej)"
)
_CONTINENTAL = re.compile(
    rf"{_START}(?:{_HOUSE},? (?:(?i:{_TYPE_FIRST})|place|route|{_AMBIGUOUS_FIRST}) {_NAME}(?: {_HOUSE})?"
    rf"|(?i:{_HOUSE},? (?:rue|chemin|impasse|calle|rua) {_LINKING}{{0,2}}{_WORD})"
    rf"|(?:(?i:{_TYPE_FIRST})|{_AMBIGUOUS_FIRST}) {_NAME},? (?:n[º°o.]{{1,2}} ?)?{_HOUSE}(?! [a-z]{{3,}}s\b)"
    rf"|(?i:(?:calle|rua|ul\.|avenida|piazza) {_LINKING}{{0,2}}{_WORD},? {_HOUSE})"
    rf"|{_LETTER}[\w-]{{2,40}}?(?i:{_TYPE_JOINED}) {_HOUSE}"
    rf"|{_CAPITALISED}(?: {_CAPITALISED})? (?!gate)(?i:{_TYPE_APART}) {_HOUSE})"
)
_CONTINENTAL_HINT = re.compile(
    rf"{_TYPE_FIRST} |(?:via|place|plaza|largo|route|cours) |(?:{_TYPE_JOINED}|{_TYPE_APART}) \d"
)
_TYPE_OPENS = re.compile(rf"(?i)(?:{_TYPE_FIRST}|{_AMBIGUOUS_FIRST}) ")
_BOX = re.compile(
    r"(?i)\b(?:(?:p\.? ?o\.? box|post(?:box|fach|bus|boks)|apartado|bo[iî]te postale) \d{1,6}\b"
    r"|(?:psc|unit|cmr) \d{1,5},? box \d{1,5}\b|us(?:s|ns|nv|cgc) \w{2,20}(?=,?\s+[adf]po\b))"
)
# Any name beside a number. It is an address only after a cue, or before a unit or a postcode.
_ANY = re.compile(
    rf"{_START}(?:(?P<name>{_NAME})\.?,? {_HOUSE}|{_HOUSE},? (?P<after>{_NAME})(?: {_HOUSE})?"
    rf"|(?P<lower>{_WORD}) {_HOUSE})"
)
_NUMBER_BEFORE = re.compile(rf"(?:(?i:flat|apt\.?|unit|suite) (?:\w{{1,5}},? )?|{_START}\d{{1,6}} )\Z")
_CUE = re.compile(
    rf"(?i)(?:(?<!mail )(?<!ip )(?<!mac )(?<!wallet )\b(?:address(?:es)?|adresse|dirección|indirizzo)"
    rf"{CHANGED}(?:(?= is|\W{{0,3}}:)|(?<!address)|(?= with)){LINK}(?:with )?"
    r"|\b(?:live[sd]?|living|resides?|located|staying) (?:at|on|in) "
    r"|\b(?:ship|shipped|deliver|delivered|moved|moving)(?: it| this| them)? to )\Z"
)
_WEAK_CUE = re.compile(r"(?i)\b(?:at|to|on|from|is|in) \Z")

_STREET = rf"(?:\d{{1,6}}(?:st|nd|rd|th)? )?{_NAME}(?: {_HOUSE})?"

_COMPASS = re.compile(r" (?:[NS][EW]\b|(?i:[ns]?[ew]|[ns])(?=,))")
_GAP = re.compile(r"\.?[ \t]*(?:,[ \t]*)?(?:\n[ \t>,]*){0,2}")
_UNIT = re.compile(
    r"(?i)(?:(?:apt|apartment|suite|ste|unit|floor|flat|room|building|bldg|piso|étage)\.? ?#?|#)"
    r"(?:\d{1,5}[a-z]?|[a-z]\d{0,4})\b|\d{1,2}(?:st|nd|rd|th) floor\b|\d{1,2}[º°ª] ?[a-z]?\b|[adf]po a[aep]\b"
)
_HOME_UNIT = re.compile(r"(?i)ap|suite|ste|flat|[df]po|piso")
_YEAR = re.compile(r"(?:19|20)\d\d")
_POSTCODE = re.compile(
    r"(?:(?i:[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)|[A-Z]\d[\dW] [A-Z\d]{4}|\d{4} ?[A-Z]{2}"
    r"|(?:[A-Z]{1,2}-)?(?:\d{5}-\d{3,4}|\d{4}-\d{3}|\d\d-\d{3}|\d{3} \d\d|\d{4,6}))(?![\w%/:]|[.,-]\d)"
)
_TOWN_WORD = re.compile(rf"{_LINKING}{{0,2}}{_WORD}(?![\w@:]|\.\w)(?: \({_WORD}\))?")
_CORNER = re.compile(rf"(?i:\b(?:the )?(?:corner|intersection) of) {_STREET} (?:and|&) {_STREET}")
_CALENDAR = {*MONTHS, *WEEKDAYS, *(month[:3] for month in MONTHS)}
_LONGEST_TAIL = 12  # words
_LONGEST_TOWN = 6  # words in a row that no unit, postcode or region confirms
_NUMBER = re.compile(r"(?<![\d.,:$€£/-])\d{1,6}[A-Za-z]?(?![\d%:]|[.,]\d)")


def find_addresses(text: str, lower: str, tokens: frozenset[str]) -> Iterator[Finding]:
    if " " not in text or not (_NUMBER.search(text) or "corner of" in lower or "po a" in lower):
        return
    reached = 0
    lines = _street_lines(text, lower, tokens)
    for start, line_end, needs in sorted(lines, key=lambda line: (line[0], -line[1])):
        if start < reached or is_amount(text, start, line_end):
            continue
        key = key_of("", text[start:line_end])
        if (lead := _NUMBER_BEFORE.search(text, max(reached, start - 16), start)) and lead.end() == start:
            start = lead.start()
        before = text[max(0, start - 48) : start]
        cued = bool(_CUE.search(before))
        end, confirmed = _tail(text, line_end, cued)
        if not needs or cued or confirmed or (needs == "preposition" and _WEAK_CUE.search(before)):
            reached = end
            yield Finding(start, end, "ADDRESS", (key,))


def _street_lines(text: str, lower: str, tokens: frozenset[str]) -> Iterator[tuple[int, int, str]]:
    """Each possible street line, and what else it needs: nothing, a "preposition", or "more" (a cue or a tail)."""
    known = lexicon()
    if not (tokens.isdisjoint(_SURE) and tokens.isdisjoint(_USUAL) and tokens.isdisjoint(known.street_types)):
        for match in _ENGLISH.finditer(text):
            yield from _english(match, known.street_types)
    if _CONTINENTAL_HINT.search(lower):
        for match in _CONTINENTAL.finditer(text):
            if _CALENDAR.isdisjoint(tokens_of(match[0])[-2:]):
                first, *rest = match[0].split(" ")
                opens_sentence = (
                    len(rest) == 3 and first.lower() in known.ordinary and not _TYPE_OPENS.match(first + " ")
                )
                yield match.start() + (len(first) + 1) * opens_sentence, match.end(), ""
    if "box" in lower or "post" in lower or "po " in lower or "apartado" in lower:
        yield from ((*match.span(), "") for match in _BOX.finditer(text))
    if "corner of" in lower or "intersection of" in lower:
        yield from ((*match.span(), "") for match in _CORNER.finditer(text))
    yield from _in_any_layout(text)


def _in_any_layout(text: str) -> Iterator[tuple[int, int, str]]:
    known, at = lexicon(), 0
    while match := _ANY.search(text, at):
        at = match.start() + len(match[0].partition(" ")[0])
        words = tokens_of(match["name"] or match["after"] or match["lower"])
        rare = [word for word in words if word not in known.ordinary and len(word) > 3]
        if not _CALENDAR.isdisjoint(words) or words[0] in NOT_NAMES or words[0] in _NO_STREET:
            continue
        if (match["lower"] and not rare) or (match["name"] and rare and words[0] in known.ordinary):
            continue
        # "at 17 Kowhai Tamaki 4": two numbers around a word that is no English word, name or place.
        numbered = match["after"] and match.end() > match.end("after")
        unknown = any(word not in known.proper and word not in known.places for word in rare)
        # Not a shop and its branch number, as on a bank statement.
        street_like = match["after"] or (rare and not match[0].isupper() and (unknown or len(words) > 1))
        if street_like or _CUE.search(text[max(0, match.start() - 48) : match.start()]):
            yield *match.span(), "preposition" if numbered and unknown else "more"


def _english(match: re.Match[str], street_types: frozenset[str]) -> Iterator[tuple[int, int, str]]:
    words, end = match[1].split(" "), match.end()
    for count, word in enumerate(words):
        end += len(word) + bool(count)
        kind = word.lower().rstrip(".")
        titled = not any(one.islower() and not one[0].isdigit() for one in words[: count + 1])
        if count and (kind in _SURE or kind in _USUAL or (titled and kind in street_types)):
            if kind in _SURE or kind in _USUAL:
                stands_alone = len(match[0]) > 2 or match.string[end : end + 1] in ",\n"
                sure = kind in _SURE or (titled and stands_alone)
                needs = "" if sure and (titled or len(kind) > 2) else "preposition"
            else:
                needs = "more" if len(match[0]) < 4 else "preposition"
            compass = _COMPASS.match(match.string, end)
            yield match.start(), compass.end() if compass else end - word.endswith("."), needs
        if kind in _NO_STREET or kind in _CALENDAR or (word.endswith(".") and len(word) > 3):
            return


def _may_be_town(word: str) -> bool:
    known, key = lexicon(), " ".join(tokens_of(word))
    if len(word) <= 3 and word.isupper():  # a state
        return key not in NOT_NAMES or key == "or"
    return key in known.places or (key not in known.ordinary and (not word.islower() or len(word) == 2))


def _tail(text: str, end: int, cued: bool) -> tuple[int, bool]:
    """Where the address that has a street line up to `end` stops, and whether a unit or a postcode confirms it."""
    known = lexicon()
    at, confirmed, after_postcode = end, False, False
    town: list[str] = []
    for _ in range(_LONGEST_TAIL):
        gap = _GAP.match(text, at)
        assert gap  # it may be empty
        start = gap.end()
        if (
            start == at
            or (gap[0].strip() == "." and not _UNIT.match(text, start))
            or len(town) > _LONGEST_TOWN
        ):
            break
        separated = "," in gap[0] or "\n" in gap[0]
        if unit := _UNIT.match(text, start):
            at = end = unit.end()
            confirmed, town = confirmed or bool(_HOME_UNIT.match(unit[0])), []
        elif code := _POSTCODE.match(text, start):
            # Any number could stand here, so it needs a town before or after it.
            following = _TOWN_WORD.match(text, code.end() + 1) if text.startswith(" ", code.end()) else None
            in_town = any(map(_may_be_town, [*town[-2:], *([following[0]] if following else [])]))
            if code[0].isdigit() and not (in_town or (len(code[0]) > 4 and (separated or confirmed))):
                break
            at = end = code.end()
            confirmed |= not code[0].isdigit() or (in_town and not _YEAR.fullmatch(code[0]))
            after_postcode, town = not town, []
        elif word := _TOWN_WORD.match(text, start):
            last = word[0].partition(" (")[0].rpartition(" ")[2]
            key = " ".join(tokens_of(last))
            is_word = key in known.ordinary and not (len(last) == 2 and last.isupper())
            if (
                key in _CALENDAR
                or (key in NOT_NAMES and is_word)
                or (last.islower() and is_word and len(key) != 2)
            ):
                break
            if last.islower() and key in _NO_STREET:
                break
            at, town = word.end(), [*town, last]
            is_region = any(
                " ".join(tokens_of(" ".join(town[first:]))) in known.regions for first in range(len(town))
            )
            placed = (after_postcode or cued or confirmed) and not is_word
            placed = placed and (key in known.places or not last.islower())
            if (is_region and not last.islower()) or (
                placed and (separated or end == gap.start() or len(town) > 1)
            ):
                end = at
        else:
            break
    return end, confirmed
