"""Who is in the phone's contacts, and the fact cards that nine of them hold."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .classifiers import NO_CARD, CardClassifier, SmallTalkClassifier
from .output import ServiceError
from .words import CUE, Vocabulary

# Two words that may stand in a way of asking, beside its concepts.
BARE = "bare"  # the question holds nothing but those concepts
OTHERWISE = "otherwise"  # the question asks for no other card


@dataclass(frozen=True)
class Card:
    id: str
    line: str
    # Any one of these; each names concepts that must all be there, or with "-" must not.
    asks: list[str] = field(default_factory=list)
    # A trap's card has these in place of `asks`. Each is a list of terms, or several that must all be met, with "+".
    mentions: list[str] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)  # cards that its line repeats or corrects
    replaces: list[str] = field(default_factory=list)  # cards whose questions get this one in their place
    planted: bool = (
        False  # its mentions name one odd record, so a question that has them asks for nothing else
    )
    cues: str = ""  # words that hint at it; several together ask for it, however they are put
    facts: list[str] = field(default_factory=list)  # what the key calls the facts that it gives
    first: str = ""  # said in place of the line at the first ask
    judged: str = ""  # a yes/no question for a model; with none, `asks` decides
    private_after: str = ""  # another person's card
    private: str = ""  # said in place of the line once that card is out


@dataclass(frozen=True)
class Contact:
    id: str
    name: str
    number: str
    note: str = ""
    aliases: list[str] = field(default_factory=list)
    line: str = ""  # all that they ever say; the owner does not even say that
    firm: bool = False


@dataclass(frozen=True)
class Person(Contact):
    manner: str = ""
    cards: list[Card] = field(default_factory=list)
    clue_cards: list[Card] = field(default_factory=list)  # for a question that names a trap's clue
    clue_vocabulary: Vocabulary = field(default=Vocabulary({}, {}), repr=False)
    stock: dict[str, str] = field(default_factory=dict)  # what they say when no card answers
    next_working_day: bool = False
    vocabulary: Vocabulary = field(default=Vocabulary({}, {}), repr=False)
    card_classifier: CardClassifier = field(default=CardClassifier(Vocabulary({}, {})), repr=False)
    small_talk: SmallTalkClassifier = field(default=SmallTalkClassifier(), repr=False)


def load(tables: Mapping[str, Any]) -> dict[str, Contact]:
    """`tables` holds the files of people/, rendered with the world's facts, by their stems."""
    shared, contacts = tables["concepts"], dict[str, Contact]()
    examples = tables.get("examples", {})
    small_talk = SmallTalkClassifier(
        (text, kind == "near") for kinds in examples.values() for kind in kinds for text in kinds[kind]
    )
    for stem, table in tables.items():
        if stem not in ("concepts", "contacts", "examples"):
            try:
                contacts[stem] = _person(stem, dict(table), shared, examples, small_talk)
            except (KeyError, TypeError) as error:
                raise ServiceError(
                    f"people/{stem}.toml: {error} is wrong or missing; mend it and build again"
                ) from None
    others = tables["contacts"]
    for id, fields in others["contacts"].items():
        contacts[id] = Contact(id, **fields)
    for id, fields in others["firms"].items():
        line = others["hotline"].replace("FIRM", fields["name"]).replace("WHERE", fields.get("where", ""))
        contacts[id] = Contact(id, fields["name"], fields["number"], fields["note"], line=line, firm=True)
    return contacts


def _person(
    id: str,
    table: dict[str, Any],
    shared: Mapping[str, Any],
    examples: Mapping[str, Any],
    small_talk: SmallTalkClassifier,
) -> Person:
    written = shared["concepts"] | table.pop("concepts", {})
    held = [Card(**fields) for fields in table.pop("cards")]
    cards, clue_cards = [x for x in held if not x.mentions], [x for x in held if x.mentions]
    clues = {
        terms: terms.split(",") for card in clue_cards for way in card.mentions for terms in way.split("+")
    }
    written |= {CUE + card.id: card.cues for card in cards}
    concepts = {name: [term.strip() for term in terms.split(",")] for name, terms in written.items()}
    for card in cards:
        _check(card, concepts)
    vocabulary = Vocabulary(concepts, shared["shorthand"])
    card_classifier = CardClassifier(vocabulary, _examples(cards, examples))
    return Person(
        id,
        **table,
        cards=cards,
        clue_cards=clue_cards,
        clue_vocabulary=Vocabulary(clues, shared["shorthand"]),
        vocabulary=vocabulary,
        card_classifier=card_classifier,
        small_talk=small_talk,
    )


def _examples(cards: list[Card], examples: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for card in cards:
        if own := examples.get(card.id):
            yield from ((text, card.id) for text in (card.line, card.cues, *own["fair"]))
            yield from ((text, NO_CARD) for text in own["near"])


def _check(card: Card, concepts: Collection[str]) -> None:
    for name in " ".join(card.asks).split():
        if name.removeprefix("-") not in (*concepts, BARE, OTHERWISE):
            raise KeyError(f"the concept {name} of {card.id}")
