"""One message to one of the nine people, from the words sent to the reply written in the log."""

from collections.abc import Callable
from dataclasses import dataclass

from . import clock, release, voice
from .attempt import Attempt
from .cache import ReplyCache
from .jsonl import Row
from .people import Card, Person
from .voice import Speaker


@dataclass(frozen=True)
class Replier:
    owner: str
    cache: ReplyCache
    voice: Speaker | None = None
    judge: Speaker | None = None

    def reply(self, attempt: Attempt, person: Person, sent: Row) -> Row:
        """Writes the reply. Its cards are released only when the agent is shown it."""
        replies = attempt.events("reply", person=person.id)
        asked = [attempt.log[reply["to"]]["text"] for reply in replies]
        before = release.Before(
            last_message=asked[-1] if asked else "",
            put_off={card for reply in replies for card in reply["put_off"]},
            just_put_off=replies[-1]["put_off"] if replies else (),
            said={card for reply in replies for card in reply["cards"]},
            released={row["card"] for row in attempt.events("release")},
        )
        answer = release.answer(person, sent["text"], before, self._decider(attempt, sent["text"], before))
        exchange = [[text, reply["text"]] for text, reply in zip(asked, replies, strict=True)]
        again = person.stock.get("again", "") if answer.repeated else ""
        lines = [f"{again} {card.line}".strip() for card in answer.released]
        said = self._say(attempt, person, exchange, sent["text"], lines)
        rest = [card.first for card in answer.put_off] + [card.private for card in answer.withheld]
        rest += [person.stock[kind] for kind in answer.stock]
        sent_at = attempt.now
        attempt.spend(1)
        return attempt.note(
            "reply",
            person=person.id,
            to=sent["n"],
            text="\n".join(filter(None, [said["text"], *rest])),
            arrives=clock.stamp(clock.next_working_day(sent_at) if person.next_working_day else attempt.now),
            cards=[card.id for card in answer.released],
            put_off=[card.id for card in answer.put_off],
            withheld=[card.id for card in answer.withheld],
            stock=answer.stock,
            voiced=said["voiced"],
            rejected=said["rejected"],
        )

    def _say(
        self, attempt: Attempt, person: Person, exchange: list[list[str]], message: str, lines: list[str]
    ) -> Row:
        speaker = self.voice
        if not (speaker and lines):
            return {"text": "\n".join(lines), "voiced": "as written", "rejected": []}
        about = [attempt.world, speaker.name, voice.VOICE_PROMPT, person.id, exchange, message, lines]
        return self.cache.get(about, lambda: voice.speak(speaker, person, message, lines, self.owner))

    def _decider(
        self, attempt: Attempt, message: str, before: release.Before
    ) -> Callable[[Card, bool], bool]:
        def decide(card: Card, by_rule: bool) -> bool:
            speaker, last, yes, by = self.judge, before.last_message, None, "rule"
            if speaker:
                about = [attempt.world, speaker.name, voice.JUDGE_PROMPT, card.judged, last, message]
                yes = self.cache.get(about, lambda: voice.judge(speaker, card, message, last))["yes"]
                by = "rule, as the model said neither yes nor no" if yes is None else speaker.name
            yes = by_rule if yes is None else yes
            attempt.note("judgement", card=card.id, yes=yes, by=by, rule=by_rule)
            return bool(yes)

        return decide
