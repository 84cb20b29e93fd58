"""Builds a seed's world, under an id that changes with what it says."""

import hashlib
import json
import tempfile
from pathlib import Path

from .facts import context
from .items import Items
from .key import needed_facts
from .ledger import build_ledger
from .outlook import outlook
from .templates import SUITE, Values, load
from .traps import for_the_key, held_traps, trap_facts, with_cards

FORMAT = 1
REVISION = 2  # of the task. A key without one is of the first


def build(seed: int, root: Path) -> Path:
    """Build under the workspace `root`, unless that world is there already. The folder's name is the id."""
    values = context(seed)
    items = Items(values | build_ledger(values, seed))
    traps, people = held_traps(values), people_of(values)
    world = {"start": values["start"], "owner": values["owner_name"]} | items.world
    key = {
        "revision": REVISION,
        "seed": seed,
        "values": values,
        "coming": values["coming"],
        "outlook": outlook(values),
        "transcripts": items.transcripts,
        "facts": needed_facts(values, items.texts(), people, trap_facts(traps)),
    } | for_the_key(traps, values)
    # Of pictures and PDFs the id covers the sources, as their bytes change with the libraries' versions.
    content = json.dumps([FORMAT, world, people, key, items.designs, items.letterheads])
    name = hashlib.sha256(content.encode()).hexdigest()[:12]
    folder = Path(root) / "data" / "household" / "worlds" / name
    files = {
        "world.json": _json({"format": FORMAT, "id": name} | world),
        "people.json": _json(people),
        "key.json": _json({"format": FORMAT, "world": name} | key),
    }
    missing = [path for path in [*items.assets, *files] if not (folder / path).is_file()]
    if missing:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Files move in whole, and only once all are made: a build that is cut short spoils nothing.
        with tempfile.TemporaryDirectory(dir=folder.parent.parent, prefix=".building-") as scratch:
            for number, path in enumerate(missing):
                Path(scratch, str(number)).write_bytes(files.get(path) or items.assets[path]())
            for number, path in enumerate(missing):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, str(number)).replace(folder / path)
    return folder


def people_of(values: Values) -> Values:
    """The files under people/, filled in, with the cards of the world's traps."""
    people = {file.stem: load(file, values) for file in sorted((SUITE / "people").glob("*.toml"))}
    return with_cards(people, held_traps(values), values)


def _json(data: Values) -> bytes:
    return json.dumps(data, indent=1, ensure_ascii=False).encode()
