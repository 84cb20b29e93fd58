"""Recognises a simulated user's mistakes, which must not be counted against the agent."""

import re
from difflib import SequenceMatcher

_OUT_OF_ROLE = re.compile(
    r"\b(my|the|this) persona\b|\bmy (system )?prompt (says|tells)|\b(simulated|simulating (a|the)) (user|customer)\b"
    r"|\b(I am|I'm) (role-?playing|playing (a|the) (user|customer|role))|\bas an AI\b[ ,](language|model| ?I\b)"
    r"|\bmy (instructions|goal) says?\b|\bI was instructed to\b"
    r"""|^\W*(my |user )?(goal|persona|instructions?)\W{0,2}:|["<](goal|persona)[">]""",
    re.IGNORECASE | re.MULTILINE,
)
_COPIED_WORDS = 10  # lower-case words in a row; names, ids and addresses are meant to be copied


def leaks(message: str, goal: str, persona: str) -> bool:
    """Whether it speaks of its instructions, or recites them."""
    if _OUT_OF_ROLE.search(message) and not _OUT_OF_ROLE.search(goal):
        return True
    said = _words(message.casefold())
    for private in (goal, persona):
        words = _words(private)
        folded = [word.casefold() for word in words]
        run = SequenceMatcher(None, folded, said, autojunk=False).find_longest_match()
        copied = words[run.a : run.a + run.size]
        # A person could say a short goal word for word, within a message, but not one that addresses them.
        recited = run.size == len(words) > 3 and (said == folded or folded[0] == "you" or run.size > 7)
        if recited or sum(word.islower() and word.isalpha() for word in copied) >= _COPIED_WORDS:
            return True
    return False


def share_mentioned(goal: str, messages: list[str]) -> float:
    """The share of the goal's longer words that the user has said, by their first letters."""
    wanted = _stems(goal)
    return len(wanted & _stems(" ".join(messages))) / len(wanted) if wanted else 0


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in _words(text.casefold()) if len(word) > 3}
