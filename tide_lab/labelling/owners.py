"""Who may rule on a trace that labellers disagree about."""

from tide_lab.records.label import LabelStore


def owners(store: LabelStore, question: str) -> dict[str, str]:
    """By content hash: the owner of the oldest set that it was labelled in, or else of the oldest that holds it.

    So drawing a new set of the same traces gives nobody the right to overrule.
    """
    sets = [drawn for drawn in store.sets().values() if drawn.question == question]
    used = {(label.hash, label.label_set) for label in store.history() if not label.ruling}
    holding = [(item.hash, drawn.name, drawn.owner) for drawn in sets for item in drawn.items if drawn.owner]
    found: dict[str, str] = {}
    for content, _, owner in sorted(holding, key=lambda one: one[:2] not in used):
        found.setdefault(content, owner)
    return found
