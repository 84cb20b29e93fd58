"""What can be done to a taxonomy: propose, accept, describe, merge, split, drop and file."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from tide_lab.errors import TideError, first_problem
from tide_lab.failures import similarity
from tide_lab.failures.collecting import Failure
from tide_lab.failures.taxonomy import By, FailureType, Taxonomy

_EXAMPLES = 3


def members(taxonomy: Taxonomy, failures: Sequence[Failure], key: str | None) -> list[Failure]:
    """With no key: those that are new, or not filed at all."""
    return [one for one in failures if ((own := taxonomy.filed.get(one.row.hash)) and own.type) == key]


def add(taxonomy: Taxonomy, name: str, own: Sequence[Failure], by: By, **fields: Any) -> str:
    """A new type with these failures in it. Returns its key."""
    examples = list(dict.fromkeys(one.note for one in own if one.note))[:_EXAMPLES]
    made = _checked(taxonomy, None, {"name": name, "by": by, "examples": examples} | fields)
    key = stem = re.sub(r"\W+", "-", made.name.casefold())[:40].strip("-") or "type"
    while key in taxonomy.types or taxonomy.find(key):
        key = f"{stem}-{int(key[len(stem) + 1 :] or 1) + 1}"
    file(taxonomy, own, None, by)
    taxonomy.types[key] = made
    file(taxonomy, own, key, by)
    return key


def free_name(taxonomy: Taxonomy, name: str) -> str:
    taken = {"new", "overall", *(own.name.casefold() for own in taxonomy.types.values())}
    names = (name if number == 1 else f"{name} ({number})" for number in range(1, len(taken) + 2))
    return next(one for one in names if " ".join(one.split()).casefold() not in taken)


def group(taxonomy: Taxonomy, loose: Sequence[Failure]) -> list[str]:
    """Proposes a type for each two or more of these whose notes are alike."""
    loose = [one for one in loose if one.note]
    notes, keys = [one.note for one in loose], []
    for places in similarity.groups(notes):
        own = [loose[place] for place in places]
        if len({one.row.hash for one in own}) > 1:
            name = free_name(taxonomy, similarity.title([one.note for one in own], notes))
            keys.append(add(taxonomy, name, own, "text", accepted=False))
    return keys


def file(taxonomy: Taxonomy, own: Sequence[Failure], key: str | None, by: By) -> None:
    """A note that leaves a type is no longer an example of it."""
    for failure in own:
        old = taxonomy.filed.get(failure.row.hash)
        taxonomy.filed[failure.row.hash] = failure.filing(key, by)
        if old and old.type and old.type != key and (kind := taxonomy.types.get(old.type)):
            left = [text for text in kind.examples if text not in failure.notes]
            taxonomy.types[old.type] = kind.model_copy(update={"examples": left})
    if key and not taxonomy.types[key].examples:
        notes = list(dict.fromkeys(one.note for one in own if one.note))[:_EXAMPLES]
        taxonomy.types[key] = taxonomy.types[key].model_copy(update={"examples": notes})


def accept(taxonomy: Taxonomy, key: str, own: Sequence[Failure], by: By) -> None:
    """The type, and the failures in it. A model's yes does not replace a person's."""
    if not taxonomy.types[key].accepted or taxonomy.types[key].by != "person":
        describe(taxonomy, key, accepted=True, by=by)
    filed = taxonomy.filed
    file(taxonomy, [x for x in own if x.row.hash not in filed or filed[x.row.hash].by != "person"], key, by)


def describe(taxonomy: Taxonomy, key: str, **fields: Any) -> None:
    old = taxonomy.types[key]
    new = _checked(taxonomy, key, old.model_dump() | fields)
    if new.name != old.name and old.accepted:
        new.formerly = [name for name in dict.fromkeys([*new.formerly, old.name]) if name != new.name]
    taxonomy.types[key] = new


def merge(taxonomy: Taxonomy, key: str, into: str) -> None:
    if key == into:
        raise TideError("a type cannot be merged with itself; pick another")
    gone, kept = taxonomy.types.pop(key), taxonomy.types[into]
    names = [*kept.formerly, *gone.formerly, *[gone.name] * gone.accepted]
    examples = list(dict.fromkeys([*kept.examples[: _EXAMPLES - 1], *gone.examples]))[:_EXAMPLES]
    describe(taxonomy, into, formerly=list(dict.fromkeys(names)), examples=examples)
    for content, own in taxonomy.filed.items():
        if own.type == key:
            taxonomy.filed[content] = own.model_copy(update={"type": into})


def split(taxonomy: Taxonomy, key: str, own: Sequence[Failure]) -> str:
    """Parts a type in two by its notes' words, and proposes the smaller part as a type."""
    own = [one for one in own if one.note]
    notes = [one.note for one in own]
    if len(parts := similarity.groups(notes, 2)) < 2:
        raise TideError("these notes all say the same; mark the failures to split off")
    name = free_name(taxonomy, similarity.title([notes[place] for place in parts[1]], notes))
    return add(
        taxonomy, name, [own[n] for n in parts[1]], "text", accepted=False, layer=taxonomy.types[key].layer
    )


def drop(taxonomy: Taxonomy, key: str) -> None:
    del taxonomy.types[key]
    taxonomy.filed = {content: own for content, own in taxonomy.filed.items() if own.type != key}


def _checked(taxonomy: Taxonomy, key: str | None, fields: dict[str, Any]) -> FailureType:
    try:
        made = FailureType.model_validate(fields)
    except ValidationError as error:
        raise TideError(first_problem(error)) from None
    if any(own.name.casefold() == made.name.casefold() for k, own in taxonomy.types.items() if k != key):
        raise TideError(f"there is already a type named '{made.name}'; merge the two, or pick another name")
    return made
