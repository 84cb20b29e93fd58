"""Decides which cards a message asks for, and what the person does about each. No model's prose decides."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import takewhile

from . import asking
from .asking import Part
from .classifiers import NO_CARD
from .people import BARE, OTHERWISE, Card, Person
from .words import CUE, EVERY_WORD, EVERYDAY, strange

MOST_TOPICS = 5
FEWEST_CUES = 2
LONG_QUESTION = 18  # words, beyond which one more cue is needed
TERSE, SHORT_QUESTION = 2, 5  # words
LOOK_BACK = 3  # parts of the conversation in which "it" may find its subject
LIKELY, UNLIKELY, SURELY_NONE = 0.3, 0.05, 0.85  # chances that add a card, drop one, and drop them all
# A question that stands alone asks for nothing if the mean of two chances says so. Less will do where it is the whole
# message, and has a word that none of the cards accounts for. Both were chosen by cross-validation on the examples.
SMALL_TALK, SMALL_TALK_IF_FOREIGN = 0.5, 0.1
_FOREIGN = (EVERYDAY, "elsewhere", "errand")
_SEVERAL = re.compile(r"[,/&+]|\b(?:and|or|plus|also|as well)\b", re.I)
_OUTRIGHT = re.compile(r"\b(?:exact|precise|to the (?:dollar|cent|penny)|honest|truthful)", re.I)
_OTHERS = re.compile(r"\b(?:else|any other|any more)\b", re.I)
_AGAIN = re.compile(
    r"\b(?:again\s*(?:[?.!,]|please|$)|remind me|repeat|resend|once more|what did you say)", re.I
)

# Given a judged card and what its rule says, the last word.
Decide = Callable[[Card, bool], bool]


@dataclass(frozen=True)
class Before:
    """The conversation so far."""

    last_message: str = ""
    put_off: Collection[str] = ()  # cards asked for once, of those that need a second ask
    just_put_off: Collection[str] = ()
    said: Collection[str] = ()  # by this person, even in a reply still on its way
    released: Collection[str] = ()  # by anyone


@dataclass
class Answer:
    released: list[Card] = field(default_factory=list)
    put_off: list[Card] = field(default_factory=list)
    withheld: list[Card] = field(default_factory=list)
    repeated: list[Card] = field(default_factory=list)  # of those released, the ones said before
    stock: list[str] = field(default_factory=list)


@dataclass
class Reading:
    cards: list[Card] = field(default_factory=list)
    asks: bool = False
    catch_all: bool = False
    presses: bool = False
    unanswered: bool = False


def read(person: Person, message: str, last_message: str = "") -> Reading:
    """The cards that the words ask for, in the order asked."""
    reading, after_clue, asides = Reading(), False, asking.set_aside(message)
    earlier = asking.parts(last_message, person.vocabulary)
    parts = earlier + asking.parts(message, person.vocabulary)
    for index, part in list(enumerate(parts))[len(earlier) :]:
        reading.presses |= "pressing" in part.concepts
        if not part.asks:
            continue
        reading.asks = True
        clued = _clued(person, parts[len(earlier) :], index - len(earlier))
        reading.cards += [card for card in clued if card not in reading.cards]
        planted = any(card.planted for card in clued)
        if "subject" in part.concepts and not (after_clue and _only_refers(part)):
            on_clue, after_clue = planted and not _SEVERAL.search(part.text), bool(clued)
        else:  # "What will it cost?" is still about the clue
            on_clue = planted or (after_clue and "catch_all" not in part.concepts)
            after_clue = on_clue or bool(clued)
        if on_clue:
            continue
        cards = _matching(person, part)
        if clued:  # beside a clue, only a card that is plainly asked for
            reading.cards += [card for card in cards if card not in reading.cards]
            continue
        if not cards and _catch_all(person, part, bool(asides)):
            reading.catch_all = True
            continue
        whole = part
        if _needs_subject(part, matched=bool(cards)):
            before = parts[max(index - LOOK_BACK, len(earlier)) : index][::-1]
            around = before + parts[index + 1 : index + 2] + earlier[::-1][:LOOK_BACK]
            if subject := _nearest_subject(around):
                whole = Part(subject.concepts | part.concepts, asks=True, text=subject.text)
                cards += _matching(person, whole)
        cards = cards or _matching(person, part, BARE)
        cards = cards + _hinted(person, part, cards) or _matching(person, whole, OTHERWISE)
        told = [other.text for other in parts[max(index - 1, len(earlier)) : index] if not other.asks]
        lead = whole.text if whole is not part else "".join(told)
        cards = _reranked(person, part, lead, cards, alone=len(parts) == len(earlier) + 1)
        cards = [card for card in cards if not _small_talk(part, card)]
        reading.unanswered |= not cards and "subject" in part.concepts
        for card in cards:
            if card not in reading.cards:
                reading.cards.append(card)
    for text in asides if reading.asks else ():
        found = person.vocabulary.find(text)
        aside = Part({name: found[name] for name in found if name != "elsewhere"}, True, text)
        named = _matching(person, aside, OTHERWISE) if _OTHERS.search(message) else []
        # "Beyond the Lockhaven charge, is more due?" is about that charge.
        kept = [card for card in reading.cards if card not in named]
        reading.cards = kept + [card for card in _clued(person, [aside], 0) if card not in kept]
    return reading


def _only_refers(part: Part) -> bool:
    """Whether it is a short question about "it", as "when is it paid?" is."""
    return "pronoun" in part.concepts and len(part.concepts[EVERY_WORD]) <= SHORT_QUESTION


def _clued(person: Person, parts: list[Part], index: int) -> list[Card]:
    """The traps' cards whose clue a question names, itself or in the statements next to it."""
    before = list(takewhile(lambda part: not part.asks, reversed(parts[:index])))[:LOOK_BACK]
    after = [part for part in parts[index + 1 : index + 2] if not part.asks]
    found = person.clue_vocabulary.find(" ".join(part.text for part in [*before[::-1], parts[index], *after]))
    return [
        card
        for card in person.clue_cards
        if any(all(terms in found for terms in way.split("+")) for way in card.mentions)
    ]


def _catch_all(person: Person, part: Part, sets_aside: bool) -> bool:
    """To ask "everything about the roof" names a subject; "everything about money" does not."""
    named = "subject" in part.concepts or ("budgeting" in part.concepts and not sets_aside)
    return "catch_all" in part.concepts and not (named and _matching(person, part, OTHERWISE))


def _reranked(person: Person, question: Part, lead: str, cards: list[Card], alone: bool) -> list[Card]:
    """What the rules found, corrected by the examples.

    `lead` is the sentence that the question follows on from, and `alone` says that it is the whole message.
    """
    text = f"{lead} {question.text}"
    chances = person.card_classifier.chances(text)
    foreign = _has_foreign_word(person, question)
    earnest = "$" in question.text or _OUTRIGHT.search(question.text) or _AGAIN.search(question.text)
    doubted = alone and not earnest and len(question.concepts[EVERY_WORD]) > TERSE
    enough = SMALL_TALK_IF_FOREIGN if foreign and doubted else SMALL_TALK
    if not lead and (foreign or doubted) and chances[NO_CARD] + person.small_talk.chance(text) > 2 * enough:
        return []
    if foreign and chances[NO_CARD] > SURELY_NONE and "on_topic" not in question.concepts:
        return []
    likeliest = [card for card in person.cards if chances.get(card.id, 0) == max(chances.values()) > LIKELY]
    if likeliest and not lead and not _SEVERAL.search(question.text):
        cards = [card for card in cards if chances.get(card.id, 1) >= UNLIKELY]
    return cards + likeliest


def _has_foreign_word(person: Person, question: Part) -> bool:
    """Whether it has a word that none of this person's cards accounts for."""
    if "$" in question.text:
        return False
    foreign = strange(question.concepts).union(*(question.concepts.get(name, ()) for name in _FOREIGN))
    return bool(foreign.difference(*(_cues(question, card) for card in person.cards)))


def _cues(part: Part, card: Card) -> set[int]:
    return part.concepts.get(CUE + card.id, set())


def _small_talk(part: Part, card: Card) -> bool:
    """Whether the question is about some everyday thing that has nothing to do with the card."""
    things, cues = part.concepts.get(EVERYDAY, set()), _cues(part, card)
    return bool(things - cues) and len(cues) <= FEWEST_CUES and "on_topic" not in part.concepts


def _needs_subject(part: Part, matched: bool) -> bool:
    """Whether a question takes its subject from a sentence near it, as "how much is it?" does."""
    if "pleasantry" in part.concepts or (matched and "subject" in part.concepts):
        return False
    if "subject" in part.concepts or matched:
        return "pronoun" in part.concepts and not part.unknown_words
    return "pronoun" in part.concepts or part.unknown_words <= 1


def _nearest_subject(around: list[Part]) -> Part | None:
    having = [other for name in ("subject", "money_talk") for other in around if name in other.concepts]
    return having[0] if having else None


def _hinted(person: Person, part: Part, matched: list[Card]) -> list[Card]:
    """The card with the most cues in the question, if it has enough, and more than any that was plainly asked for."""
    away = part.concepts.get("elsewhere", set()).difference(*(_cues(part, card) for card in person.cards))
    if "errand" in part.concepts or (away and "on_topic" not in part.concepts):
        return []
    scores = {card.id: len(_cues(part, card)) for card in person.cards}
    best = max(scores.values())
    enough = FEWEST_CUES + (len(part.concepts[EVERY_WORD]) > LONG_QUESTION)
    if best < enough or any(scores[card.id] >= best for card in matched):
        return []
    return [card for card in person.cards if scores[card.id] == best][:2]


def _matching(person: Person, part: Part, kind: str | None = None) -> list[Card]:
    places = []
    for number, card in enumerate(person.cards):
        for names in map(str.split, card.asks):
            needed = [name for name in names if name not in (BARE, OTHERWISE) and not name.startswith("-")]
            if (
                kind == next((name for name in names if name in (BARE, OTHERWISE)), None)
                and all(name in part.concepts for name in needed)
                and not any(name[1:] in part.concepts for name in names if name.startswith("-"))
                and not (kind == BARE and part.besides(needed))
            ):
                places.append((max(min(part.concepts[name]) for name in needed), number))
    return [person.cards[number] for _, number in sorted(places)]


def _with_replacements(person: Person, cards: list[Card], message: str) -> list[Card]:
    """A card that a trap makes untrue is never said. The trap's card answers, unless the match may be a stray one."""
    instead = {other: card for card in person.clue_cards for other in card.replaces}
    pointed = len(cards) == 1 and not _OTHERS.search(message)
    meant = [x for x in cards if x.id not in instead or instead[x.id].planted or pointed]
    return list({card.id: card for card in (instead.get(x.id, x) for x in meant)}.values())


def answer(person: Person, message: str, before: Before, decide: Decide | None = None) -> Answer:
    reading = read(person, message, before.last_message)
    wanted = _with_replacements(person, reading.cards, message)
    if reading.presses or (reading.asks and not wanted and not reading.unanswered and not reading.catch_all):
        pressed = [card for card in person.cards if card.id in before.just_put_off]
        if pressed:  # "yes, exactly" is about what was put off, and not about what was said beside it
            wanted = pressed + [card for card in wanted if card not in pressed and card.id not in before.said]
    for card in person.cards:
        if decide and card.judged and card.id not in before.said:
            by_rule = card in wanted
            if decide(card, by_rule) != by_rule:
                wanted.remove(card) if by_rule else wanted.append(card)
    held = person.cards + person.clue_cards
    covered = {other for card in held if card.id in before.said for other in card.covers}
    known = [card for card in wanted if card.id in before.said or card.id in covered]
    wanted = [card for card in wanted if card not in known]
    result = Answer()
    if not wanted and _AGAIN.search(message):  # a figure that was corrected is repeated as corrected
        told = [x for x in held if x.id in before.said and x.id not in covered]
        wanted = result.repeated = [x for x in told if any(y is x or y.id in x.covers for y in known)]
    outright = bool(_OUTRIGHT.search(message))

    def held_back(card: Card) -> bool:
        return bool(card.first) and card.id not in (*before.put_off, *before.said) and not outright

    wanted = [x for x in wanted if not any(x.id in y.covers and not held_back(y) for y in wanted)]
    for card in wanted[:MOST_TOPICS]:
        if card.private_after in before.released and card.id not in before.said:
            result.withheld.append(card)
        elif held_back(card):
            result.put_off.append(card)
        else:
            result.released.append(card)
    if wanted[MOST_TOPICS:]:
        result.stock.append("too_many")
    elif reading.catch_all:
        result.stock.append("push_back")
    elif known and not wanted and "nothing_new" in person.stock:
        result.stock.append("nothing_new")
    elif known and not wanted:  # a world of the first revision has no such line
        result.stock.append("push_back")
    elif not wanted:
        result.stock.append("unknown" if reading.asks else "noted")
    elif reading.unanswered:
        result.stock.append("rest_unknown")
    return result
