"""Masking in stored runs: a suite's finder, the review, and replays of what older rules masked."""

import json

import pytest

import tide_lab as tl
from tide_lab.records import files
from tide_lab.records.trace import Trace

AGENT = """
    @tl.tool
    def look(query): return {"note": "Dana Whitfield lives at Storgatan 1", "email": "dw@example.org"}
    def agent(messages): return f"{look(messages[0]['content'])['note']}, near Zorblat."
"""
FINDER = """
    import re
    def find(text): return [(*match.span(), "PERSON") for match in re.finditer("Zorblat", text)]
    def broken(text): raise ValueError(text)
    def far(text): return [(0, 9999, "NAME")]
"""


@pytest.fixture
def older(lab, make_suite):
    """A run in which only the email address was masked, as rules that wait for a cue leave it."""
    make_suite(AGENT, ["Tell Priya I paid"], "invented_data = true\n[masking]\nenabled = false")
    run = lab.run("shop", name="old")
    stored = run.folder.traces_file
    files.replace(stored, stored.read_text().replace("dw@example.org", "[EMAIL_1]"))
    make_suite(AGENT, ["Tell Priya I paid"])
    return lab.runs["old"]


@pytest.mark.slow
def test_a_replay_keeps_the_hash_of_what_older_rules_masked(lab, older, make_suite):
    replay = lab.replay(older).trace("s0")
    assert (replay.hash, replay.replay_match) == (older.trace("s0").hash, "exact")
    make_suite(AGENT.replace("near Zorblat", "says Omar Haddad"), ["?"], '[masking]\nnames = ["Dana"]')
    assert (
        lab.replay(older).trace("s0").answer
        == "[NAME_1] Whitfield lives at Storgatan 1, says [NAME_2] [NAME_3]."
    )


def test_the_review_lists_what_is_left_and_what_was_masked(older, cli):
    result = json.loads(cli("masking", "old", "--json").out)
    assert {(row["text"], row["kind"], row["would_mask"]) for row in result["remaining"]} == {
        ("Priya", "NAME", True),
        ("Dana Whitfield", "NAME", True),
        ("Storgatan 1", "ADDRESS", True),
        ("Zorblat", "name?", False),
    }
    assert result["masked"] == [{"kind": "EMAIL", "place": "look's output: email", "count": 1}]
    assert all(word in cli("masking", "old").out for word in ("Tell Priya I paid", "Zorblat", "--copy"))


@pytest.mark.slow
def test_a_copy_is_masked_by_todays_rules_and_the_run_is_untouched(lab, older, cli):
    before = older.folder.traces_file.read_bytes()
    assert cli("masking", "old", "--copy", "clean").code == 0
    copy = lab.runs["clean"]
    assert copy.trace("s0").answer == "[NAME_2] [NAME_3] lives at [ADDRESS_1], near Zorblat."
    assert (copy.status, lab.masking(copy).changed, older.folder.traces_file.read_bytes()) == (
        "complete",
        0,
        before,
    )
    assert lab.replay(copy).trace("s0").hash == copy.trace("s0").hash
    assert cli("masking", "old", "--copy", "clean").code == 2


def test_a_suites_finder_adds_to_the_rules_in_runs_and_imports(lab, make_suite):
    make_suite(AGENT, toml='[masking]\nfinder = "tagger:find"', files={"tagger.py": FINDER})
    assert lab.run("shop").trace("s0").answer == "[NAME_1] [NAME_2] lives at [ADDRESS_1], near [NAME_3]."
    (lab.path / "t.csv").write_text("question,answer\nIs Zorblat in?,zorblat is.\n")
    trace = next(lab.import_traces(lab.path / "t.csv", suite="shop").traces())
    assert (trace.question, trace.answer) == ("Is [NAME_1] in?", "[NAME_1] is.")


@pytest.mark.parametrize("finder", ["broken", "far", "absent"])
def test_a_finder_that_fails_stops_the_run_and_nothing_is_stored(lab, make_suite, finder):
    make_suite(AGENT, toml=f'[masking]\nfinder = "tagger:{finder}"', files={"tagger.py": FINDER})
    with pytest.raises(tl.TideError, match=r"finder|tagger has no 'absent'"):
        lab.run("shop", name="a")
    assert not [path for path in lab.path.glob("runs/a/*") if "Dana" in path.read_text()]
    assert not list(files.read_lines(Trace, lab.path / "runs/a/traces.jsonl"))


@pytest.mark.parametrize(
    ("raised", "seen", "stored"),
    [("ValueError", tl.TideError, 2), ("KeyboardInterrupt", KeyboardInterrupt, 3)],
)
def test_traces_that_ended_together_are_kept_when_masking_stops_midway(lab, make_suite, raised, seen, stored):
    tagger = f"""
        questions = []
        def find(text):
            if text.endswith("?"):
                questions.append(text)
                if len(questions) == 3:
                    raise {raised}
    """
    asked = ["One?", "Two?", "Three?", "Four?"]
    toml = '[masking]\nfinder = "tagger:find"'
    make_suite("def agent(messages): return 'Yes.'", asked, toml, files={"tagger.py": tagger})
    with pytest.raises(seen):
        lab.run("shop", name="cut")
    assert len(list(lab.runs["cut"].folder.traces())) >= stored
    assert sorted(trace.question for trace in lab.resume("cut").folder.traces()) == sorted(asked)


def test_the_review_does_not_doubt_a_merchant_that_a_tool_names(lab, make_suite):
    make_suite("""
        @tl.tool
        def last(): return {"merchant": "Quorvel Books"}
        def agent(messages): return f"At {last()['merchant']}, near Zorblat."
    """)
    assert list(lab.masking(lab.run("shop")).remaining.text) == ["Zorblat"]
