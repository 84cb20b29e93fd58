import importlib
import sys

import pytest

import tide_lab as tl
from tide_lab.suites.code import code_fingerprint


@pytest.mark.slow
def test_an_edit_is_picked_up_without_a_restart(lab, make_suite):
    for word in ("one", "two"):
        make_suite(
            "import words\ndef agent(messages): return words.WORD", files={"words.py": f"WORD = '{word}'"}
        )
        assert lab.run("shop").trace("s0").answer == word
    assert "words" not in sys.modules


def test_two_workspaces_do_not_collide(tmp_path):
    labs = [tl.Lab(tmp_path / name) for name in ("a", "b")]
    agents = [lab.new("shop") and lab.suite("shop").resolve("agent:answer") for lab in labs]
    assert agents[0].__globals__ is not agents[1].__globals__


@pytest.mark.slow
@pytest.mark.parametrize("seen_before", [True, False])
def test_an_edit_to_a_module_outside_the_suite_is_reported(lab, make_suite, monkeypatch, seen_before):
    monkeypatch.syspath_prepend(lab.path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    name = f"production_{seen_before}"
    file = lab.path / f"{name}.py"
    file.write_text("def agent(messages): return 'old'")
    make_suite(f"from {name} import agent")
    module = importlib.import_module(name)
    if seen_before:
        lab.run("shop")
    file.write_text("def agent(messages): return 'newer'")
    with pytest.raises(tl.TideError, match="has changed since it was imported"):
        lab.run("shop")
    importlib.reload(module)
    make_suite(f"from {name} import agent  # again")
    assert lab.run("shop").trace("s0").answer == "newer"


@pytest.mark.parametrize("agent", ["agent:agent", "outer_{n}:agent"])
def test_a_suites_paths_serve_its_code_alone(lab, make_suite, agent):
    n, before = agent[0], list(sys.path)
    (lab.path / "src").mkdir()
    (lab.path / "src" / f"outer_{n}.py").write_text(
        f"def agent(m):\n import inner_{n}\n return inner_{n}.WORD"
    )
    (lab.path / f"inner_{n}.py").write_text("WORD = 'found'")
    (lab.path / "unrelated.py").touch()
    config = f'agent = "{agent.format(n=n)}"\nscenarios = "scenarios.json"\npaths = ["../../src"]'
    make_suite(f"from outer_{n} import agent", files={"suite.toml": config})
    assert lab.run("shop").trace("s0").answer == "found" and sys.path == before
    importlib.reload(sys.modules[f"outer_{n}"])
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("unrelated")


TOOLS = '''
    from .engine import price
    import rates
    PROMPT = "Be brief."

    @tl.tool
    def quote():
        """Gives a quote."""
        return price() * rates.VAT
'''


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("Be brief.", "Be warm.", False),
        ("Gives a quote.", "Quotes.", False),
        ("UNUSED = 0", "UNUSED = 1", False),
        ("price() *", "price() +", True),
        ("BASE = 5", "BASE = 6", True),
        ("VAT = 2", "VAT = 3", True),
    ],
)
def test_a_tools_fingerprint_follows_the_code_that_it_uses(lab, make_suite, old, new, changes):
    def fingerprint(before, after):
        others = {"engine.py": "BASE = 5\nUNUSED = 0\ndef price(): return BASE", "rates.py": "VAT = 2"}
        make_suite(
            TOOLS.replace(before, after), files={k: v.replace(before, after) for k, v in others.items()}
        )
        return code_fingerprint(lab.suite("shop").resolve("agent:quote"))

    assert (fingerprint(old, old) != fingerprint(old, new)) == changes


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"toml": "agnet = 'x'"}, "unknown key 'agnet'"),
        ({"toml": "[masking]\nenabled = false"}, "invented_data"),
        ({"toml": "[settings"}, "not valid TOML.*line 3"),
        ({"source": "import nowhere"}, "agent.py, line 2.*nowhere"),
        ({"source": "def agnet(m): pass"}, "did you mean 'agnet'"),
        ({"questions": [{"id": "a", "question": "x"}] * 2}, "scenario 2: the id 'a' is used twice"),
        ({"questions": [{"text": "x"}]}, "scenario 1: a scenario needs a 'question'"),
    ],
)
def test_a_mistake_in_a_suite_is_named(lab, make_suite, change, complaint):
    make_suite(**{"source": "def agent(messages): return 'Fine.'"} | change)
    with pytest.raises(tl.TideError, match=complaint):
        lab.run("shop")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_files_read_the_same_however_they_were_saved(lab, encoding):
    file = lab.new("shop") / "scenarios.toml"
    file.write_bytes('[[scenario]]\r\nid = 7\r\nquestion = "Is the café £5?"\r\n'.encode(encoding))
    assert lab.run("shop").trace("7").question == "Is the café £5?"
