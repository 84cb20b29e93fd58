"""Cuts a message into what it asks and what it merely says."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from .words import EVERY_WORD, Found, Vocabulary, strange

_QUESTION_WORD = "how|what|when|which|who|whose|why|where|whether"
_HELPER_VERB = "is|are|was|were|do|does|did|can|could|will|would|has|have|should|shall|may|am|must"
_SUBJECT = "i|you|we|he|she|it|they|there|that|this|the|any|my|your|our|his|her"

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|(?<=\?)(?=\w)|\n|\s(?=\(?(?:\d{1,2}|[a-h])\)\s)")
_ABBREVIATION = re.compile(r"\b(mrs?|ms|dr|approx|no|ref|e\.g|i\.e|vs|incl|etc|rs)\.(?= [\w$])", re.I)
_NEXT_QUESTION = re.compile(
    rf"(?:,| and| also| plus| but) (?=(?:{_QUESTION_WORD})\b|(?:{_HELPER_VERB}) (?:{_SUBJECT})\b)", re.I
)
_TURN = re.compile(r",? (?:but|just|only)(?: |$)|,| [-–—] |—", re.I)
_LISTED = re.compile(r"\s*(?:[-*•]|\(?(?:\d{1,2}|[a-h])[.)])(?:\s|$)")
_OPENS_A_QUESTION = re.compile(
    r"(?:(?:hi|hey|hello|so|and|also|ok|okay|btw|sorry|then|but|roughly|about|by|in|on|for|from|until|at) ){0,3}"
    rf"(?:(?:{_QUESTION_WORD}|any|anything)\b(?! (?:a|an|lovely|great|nice) )"
    rf"|(?:{_HELPER_VERB}) (?!a |an |not |be |been ))"
)
_INNER_QUESTION = re.compile(rf"\b(?:{_HELPER_VERB}) (?:i|you|we|there|he|she|they)\b")
_PAST = re.compile(r"^(?:\w+ ){1,3}\w{2,}ed \w")
# The reason for writing is no topic: "I'm putting together an emergency fund plan".
_PURPOSE = re.compile(
    r"\b(?:(?:put(?:ting)? together|work(?:ing)? (?:on|out)|draw(?:ing)? up|mak(?:e|ing)|build(?:ing)?|do(?:ing)?"
    r"|prepar(?:e|ing)|writ(?:e|ing)|draft(?:ing)?|help(?:ing)?|sort(?:ing)? out|set(?:ting)? up|for|finali[sz]ing)"
    r" (?:(?!how|what|when|if)[\w'’-]{1,20} ){0,6}?(?:(?:emergency.fund|savings?|financial|money|household"
    r"|family|our|my|his)"
    r" (?:plan|budget)|finances|emergency fund)(?: plan)?)\b",
    re.I,
)
_BEARS_ON_THE_PLAN = re.compile(r"\b(affects?|impacts?|relevant to) (?:\w+ ){1,3}plan\b", re.I)
# "Apart from New Year, is there anything else?" does not ask about New Year.
_SET_ASIDE = re.compile(
    r"\b(?:(?:apart|aside) from|other than|besides|except(?: for)?|not counting|leaving aside|in addition to|beyond)"
    r" [^,?;:]{1,80}?(?=[,?;:]|$| (?:is|are|do|does|will|any|anything|what)\b)",
    re.I,
)
SHORT_NOTE = 7  # words; "Roof balance" asks without a verb or a question mark


@dataclass(frozen=True)
class Part:
    concepts: Found
    asks: bool
    text: str = ""

    def besides(self, names: Iterable[str]) -> int:
        """How many of its words say something that these concepts do not."""
        covered = (self.concepts.get(name, ()) for name in (*names, "filler", "request", "pleasantry"))
        return len(self.concepts[EVERY_WORD].difference(*covered))

    @property
    def unknown_words(self) -> int:
        return len(strange(self.concepts))


def set_aside(message: str) -> list[str]:
    """What the message names only to leave it out."""
    return _SET_ASIDE.findall(message)


def parts(message: str, vocabulary: Vocabulary) -> list[Part]:
    found: list[Part] = []
    list_follows = False
    for sentence in _SENTENCE_END.split(_ABBREVIATION.sub(r"\1", _SET_ASIDE.sub("", message))):
        listed = _LISTED.match(sentence)
        sentence = " ".join(sentence[listed.end() if listed else 0 :].split())
        sentence = _without_waived(_PURPOSE.sub(" ", _BEARS_ON_THE_PLAN.sub(r"\1", sentence)), vocabulary)
        sentence = sentence.lstrip(", ")
        if not any(letter.isalpha() for letter in sentence):
            continue
        asks = _asks(sentence, vocabulary) or list_follows
        list_follows = list_follows or (asks and sentence.endswith(":"))
        clauses = _NEXT_QUESTION.split(sentence)
        if len(clauses) > 1 and not _asks(clauses[0], vocabulary, short_counts=False):
            clauses[:2] = [f"{clauses[0]} {clauses[1]}"]  # "About the roof, how much…" is one question
        asks = asks or (len(clauses) > 1 and any(_asks(clause, vocabulary) for clause in clauses))
        found += [Part(vocabulary.find(clause), asks, clause) for clause in clauses]
    return found


def _without_waived(sentence: str, vocabulary: Vocabulary) -> str:
    """Drops "no need to tell me about the roof", and keeps the rest of its sentence."""
    if "waived" not in vocabulary.find(sentence):
        return sentence
    return ", ".join(piece for piece in _TURN.split(sentence) if "waived" not in vocabulary.find(piece))


def _asks(sentence: str, vocabulary: Vocabulary, short_counts: bool = True) -> bool:
    concepts, words = vocabulary.find(sentence), vocabulary.spelled_out(sentence)
    if "?" in sentence:
        return True
    if "telling" in concepts and min(concepts["telling"]) <= min(
        concepts.get("request", concepts["telling"])
    ):
        return "insistent" in concepts
    pieces = [vocabulary.spelled_out(piece) + " " for piece in re.split(r"[,:–—]| - ", sentence)]
    if "request" in concepts or any(map(_OPENS_A_QUESTION.match, pieces)) or _INNER_QUESTION.search(words):
        return True
    longest = SHORT_NOTE if not sentence.endswith((".", "!")) else SHORT_NOTE // 2
    told = "statement" in concepts or _PAST.search(words)
    return short_counts and len(words.split()) <= longest and not told
