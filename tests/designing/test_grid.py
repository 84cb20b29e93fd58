import json
from itertools import combinations

import pytest

import tide_lab as tl
from tests.loopback import error, message
from tide_lab.designing.covering import covering
from tide_lab.designing.grid import Cover, Grid
from tide_lab.suites.scenarios import load_scenarios

AGENT = "def agent(messages): return 'You said: ' + messages[-1]['content']"
GRID = 'topic = ["delivery", "billing"]\n[mood]\ncalm = "At ease."\ncross = "Has had enough."\n'
OWN = [{"question": "Where is it?", "dimensions": {"topic": "delivery", "mood": "calm"}, "tools": ["find"]}]
MODEL = "anthropic:claude-haiku-4-5"


@pytest.fixture
def design(lab, make_suite):
    make_suite(AGENT, OWN, files={"grid.toml": GRID})
    return lab.design("shop")


def asked(lab, **settings):
    suite = lab.suite("shop")
    return {scenario.id: scenario.turns for scenario in load_scenarios(suite, suite.settings(settings))}


def test_few_tuples_cover_every_pair():
    grid = Grid({name: dict.fromkeys("xyz", "") for name in "abcde"})
    tuples = covering(grid)
    assert all(len({(tags[a], tags[b]) for tags in tuples}) == 9 for a, b in combinations("abcde", 2))
    assert len(tuples) < 20  # of 243
    assert covering(grid, tuples) == [] and len(covering(grid, tuples, 4)) == 4


def test_never_and_optional():
    never = [{"a": "x", "b": "x"}, {"a": "y", "c": "x"}, {"a": "y", "c": "y"}]
    grid = Grid({name: dict.fromkeys("xy", "") for name in "abcd"}, Cover(never=never, optional=["d"]))
    tuples = covering(grid, count=4)
    assert {(tags["a"], tags["b"]) for tags in tuples} == {("x", "y")}
    assert sorted(tags["d"] for tags in covering(grid)) == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("topic = 3", "'topic' is not a dimension"),
        (GRID + '[cover]\nevery = [["topik"]]', "did you mean 'topic'"),
        (GRID + '[cover]\nnever = [{ mood = "clam" }]', "did you mean 'calm'"),
        ("[topic", "not valid TOML"),
    ],
)
def test_a_bad_grid_is_explained(lab, make_suite, text, said):
    make_suite(AGENT, files={"grid.toml": text})
    with pytest.raises(tl.TideError, match=said):
        lab.design("shop")


def test_only_accepted_drafts_join_the_runs(lab, design):
    assert len(design.gaps) == 3 and "topic: billing × mood: cross" in design.gaps
    kept, edited, rejected = design.draft()
    assert design.draft() == [] and len(design.gaps) == 3 and list(asked(lab)) == ["s0"]
    assert set(design.table.written_by.dropna()) == {"template"}
    design.accept(kept)
    design.accept(edited, turns=["Why was I charged twice?"])
    design.reject(rejected)

    again = lab.design("shop")
    assert again.table.status.tolist() == ["not reviewed", "accepted", "edited", "rejected"]
    assert len(again.gaps) == len(again.tuples()) == 1 and again.coverage().questions.sum() == 3
    assert asked(lab)[edited] == ["Why was I charged twice?"]
    assert set(lab.run("shop").table.scenario) == {"s0", kept, edited}
    again.undo(kept)
    assert kept not in asked(lab)


def test_a_reworded_question_is_reviewed_afresh(lab, make_suite):
    make_suite(AGENT, ["One?", "Two?"])
    lab.design("shop").reject("s0")
    assert list(asked(lab)) == ["s1"]
    make_suite(AGENT, ["One, put better?", "Two?"])
    assert list(asked(lab)) == ["s0", "s1"]


def test_an_edit_is_filled_in_from_other_data(lab, make_suite):
    source = """
    def make(settings):
        return [dict(id="q", question=f"Is {settings['shop']} open?", blanks={"shop": settings["shop"]})]
    """
    toml = 'scenarios = "agent:make"\n[settings]\nshop = "Aldo"'
    make_suite(source, files={"suite.toml": toml})
    lab.design("shop").accept("q", turns=["is Aldo open rn"])
    assert asked(lab, shop="Bree") == {"q": ["is Bree open rn"]}


def test_a_model_drafts_and_bad_replies_are_counted(design, server):
    good = {"turns": ["WHERE is my parcel"], "tools": ["find", "made_up"]}
    server.play(message(json.dumps(good)), message(json.dumps(good)), message("Sorry."))
    with pytest.warns(tl.TideWarning, match="1 of 3 questions were drafted"):
        design.draft(model=MODEL)
    draft = design.questions[-1].scenario
    assert (draft.turns, draft.tools, draft.written_by) == (good["turns"], ["find"], MODEL)
    assert "Has had enough." in json.dumps(server.requests) and "Where is it?" in json.dumps(
        server.requests[0]
    )


def test_drafting_stops_at_the_cap_or_a_bad_key_and_keeps_its_work(design, server):
    server.answer = lambda body: message(
        json.dumps({"turns": [f"Q{len(server.requests)}?"]}), tokens=(10, 900)
    )
    with pytest.warns(tl.TideWarning, match="1 of 3 .* cost cap"):
        design.draft(model=MODEL, max_cost=4.5, price=(0, 1000))
    assert len(server.requests) == 1 and len(design.questions) == 2
    server.play(error(401))
    with pytest.warns(tl.TideWarning, match="0 of 2 .* key was refused"):
        design.draft(model=MODEL)


def test_scenarios_load_from_a_spreadsheet(lab, make_suite):
    sheet = (
        "Our questions\n\nID;Question;Turn 2;Tools;Red Line;Moment;Setting: tone;Notes\n"
        'a;Où est-il?;Merci;"find, track | trace";Leak;31.03.2025 09:30;2;check\n'
        ";Second;;;leak;;;\nc;Third;;;leak;;;\n"
    )
    folder = make_suite(AGENT, files={"suite.toml": 'scenarios = "s.csv"\n[settings]\ntone = 1'})
    (folder / "s.csv").write_bytes(sheet.encode("cp1252"))
    first, second, _ = load_scenarios(lab.suite("shop"), {"tone": 1})
    assert (first.turns, first.tools) == (["Où est-il?", "Merci"], ["find", "track|trace"])
    assert (first.dimensions, first.settings) == ({"red_line": "leak"}, {"tone": 2})
    assert first.moment.isoformat() == "2025-03-31T09:30:00+00:00" and second.id.startswith("q-")
    (folder / "s.csv").write_text("id,question\na,Hi\nb,\n")
    with pytest.raises(tl.TideError, match="row 3 has no question"):
        asked(lab)
