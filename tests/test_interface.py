import inspect
import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]
API = runpy.run_path(str(ROOT / "docs/make_api.py"))


def test_a_star_import_gives_lab():
    names = {}
    exec("from tide_lab import *", names)
    assert inspect.isclass(names["Lab"])


def test_every_public_name_has_a_docstring_that_names_its_arguments():
    lacking = []
    for _, name, thing in API["public"]():
        if isinstance(thing, str | dict | tuple | list):
            continue
        text = API["docstring"](thing)
        arguments = API["arguments"](thing) if inspect.isroutine(thing) and callable(thing) else []
        lacking += [name] * (not text)
        lacking += [f"{name}({one.name})" for one in arguments if not re.search(rf"\b{one.name}\b", text)]
    assert lacking == []


def test_the_api_reference_is_current():
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == API["reference"](), "run `make api`"
