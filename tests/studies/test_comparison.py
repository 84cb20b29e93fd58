import json

import pytest

import tide_lab as tl

pytestmark = pytest.mark.slow

AGENT = """
    import pathlib

    @tl.tool
    def look(at):
        return pathlib.Path(__file__).with_name("data").read_text()

    def agent(messages):
        name = messages[0]["content"]
        look("elsewhere" if name in tl.settings()["strays"] else "here")
        return "" if name in tl.settings()["fails"] else "Fine."
"""
TOML = '[settings]\nfails = ""\nstrays = ""\nengine = 1\n[setting_layers]\nengine = "tool_code"'
NAMES = "abcdefghijklmnopqrst"


@pytest.fixture
def shop(make_suite):
    def write(source=AGENT, data="1"):
        return make_suite(source, [{"id": n, "question": n} for n in NAMES], TOML, files={"data": data})

    write()
    return write


@pytest.fixture
def base(lab, shop):
    return lab.run("shop", name="base", settings={"fails": "abcdefgh"})


@pytest.mark.parametrize(
    ("fails", "fixed", "broken", "p", "words"),
    [
        ("", "abcdefgh", "", 2 / 2**8, "The gain is more than noise"),
        ("defght", "abc", "t", 0.625, "cannot be told from noise"),
        (NAMES, "", NAMES[8:], 2 / 2**12, "The drop is more than noise"),
    ],
)
def test_runs_are_paired_by_scenario(lab, base, fails, fixed, broken, p, words):
    comparison = lab.compare(base, lab.replay(base, settings={"fails": fails}))
    assert (comparison.fixed, comparison.broken, comparison.p_value) == (
        list(fixed),
        list(broken),
        pytest.approx(p),
    )
    assert comparison.difference == pytest.approx(comparison.after - comparison.before)
    assert words in comparison.sentence and words in comparison._repr_html_() and comparison.warnings == []


def test_less_clean_replays_are_set_apart(lab, base):
    comparison = lab.compare(base, lab.replay(base, settings={"fails": "cdefght", "strays": "at"}))
    assert (comparison.fixed, comparison.broken) == (["b"], [])
    assert comparison.less_clean == {"a": "approximate", "t": "approximate"}
    assert "1 fixed and 1 broken among them" in comparison.warnings[0]


@pytest.mark.parametrize("only", ["failed:base", list("abcdefgh"), list("abcdefght")])
def test_scenarios_picked_for_failing_get_no_p_value_until_the_baseline_is_run_again(lab, base, only):
    after = lab.replay(base, only=only, settings={"fails": ""})
    for unfair in (lab.compare(base, after), lab.compare(after, base), lab.compare(base, lab.replay(after))):
        assert (unfair.p_value, unfair.low) == (None, None) and "Run the baseline again" in unfair.sentence
    assert lab.compare(lab.replay(base, only=only), after).p_value == pytest.approx(2 / 2**8)


def test_an_ordinary_subset_keeps_its_p_value(lab, base):
    comparison = lab.compare(base, lab.replay(base, only="a,b,r,s,t"))
    assert comparison.p_value == 1 and len(comparison.only_before) == 15


def test_a_replay_cannot_prove_a_change_of_tool_code(lab, shop, base):
    assert "the setting engine" in lab.compare(base, lab.replay(base, settings={"engine": 2})).warnings[0]
    shop(AGENT.replace("read_text()", "read_text() * 2"))
    comparison = lab.compare(base, lab.replay(base))
    assert comparison.layers == ["tool_code"] and "Run both sides live" in comparison.warnings[0]
    live = lab.compare(base, lab.run("shop"))
    assert (live.layers, live.warnings) == (["tool_code", "tool_outputs"], [])


def test_data_that_moved_between_live_runs_is_pointed_out(lab, shop, base):
    assert lab.compare(base, lab.run("shop")).layers == []
    shop(data="2")
    comparison = lab.compare(base, lab.run("shop"))
    assert comparison.layers == ["tool_outputs"] and "The data moved" in comparison.warnings[0]


def test_different_judges_are_refused_and_an_unjudged_run_has_no_score(lab):
    folder = lab.new("shop")
    before, after = lab.run("shop"), lab.run("shop")
    lab.judge(before)
    unjudged = lab.compare(before, after)
    assert (unjudged.p_value, unjudged.after) == (
        None,
        None,
    ) and f"tide-lab judge {after.name}" in unjudged.sentence
    (folder / "judges/overall.md").write_text("Another brief.")
    lab.judge(after)
    with pytest.raises(tl.TideError, match="judge both at once"):
        lab.compare(before, after)
    assert lab.compare(before, after, grader="checks").p_value == 1


def test_no_verdict_where_the_scenarios_set_apart_would_overturn_it(lab, shop):
    before = lab.run("shop", settings={"fails": NAMES[:6]})
    comparison = lab.compare(before, lab.replay(before, settings={"fails": NAMES[6:], "strays": NAMES[6:]}))
    assert (len(comparison.fixed), comparison.verdict, comparison.p_value) == (6, None, None)
    assert "0 fixed and 14 broken" in comparison.sentence and "No verdict yet" in comparison._repr_html_()


def test_failures_of_failures_are_still_picked_for_failing(lab, base):
    again = lab.replay(base, name="again", only="failed:base")
    after = lab.replay(base, only="failed:again", settings={"fails": ""})
    assert lab.compare(base, after).p_value is None
    assert lab.compare(lab.replay(base, only="failed:again"), after).p_value == pytest.approx(2 / 2**8)
    assert lab.compare(again, after).p_value is None


def test_imports_without_ids_pair_only_where_the_questions_match(lab):
    def load(name, questions, ids=False):
        said = [
            [{"role": "user", "content": q}, {"role": "assistant", "content": "Fine."}] for q in questions
        ]
        lines = [{"messages": one, **({"id": f"task{n}"} if ids else {})} for n, one in enumerate(said)]
        (lab.path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return lab.import_traces(lab.path / f"{name}.jsonl", name=name)

    first = load("a", "xyz")
    with pytest.raises(tl.TideError, match="only by position"):
        lab.compare(first, load("b", "xzy"), grader="checks")
    with pytest.raises(tl.TideError, match="only by position"):
        lab.compare("a@0", "b@0", grader="checks")
    assert lab.compare(first, load("c", "xyz"), grader="checks").shared == ["1", "2", "3"]
    tasks = load("d", [f"Please cancel {word}" for word in "abcdefgh"], True)
    reworded = load("e", [f"I must cancel {word}" for word in "abcdefgh"], True)
    others = load("f", [f"Please return {word}" for word in "stuvwxyz"], True)
    assert lab.compare(tasks, reworded, grader="checks").warnings == []
    assert "no more alike" in lab.compare(tasks, others, grader="checks").warnings[0]


@pytest.mark.parametrize(
    ("rewards", "kept", "picked"),
    [
        ([0, 1] * 10, range(0, 20, 2), True),
        ([0, 1] * 10, range(10), False),
        ([n / 20 for n in range(20)], range(8), True),
        ([n / 20 for n in range(20)], range(0, 20, 2), False),
    ],
)
def test_an_import_of_the_worst_scenarios_alone_is_picked_for_failing(lab, rewards, kept, picked):
    said = [{"role": "user", "content": "Plan it."}, {"role": "assistant", "content": "A plan."}]
    for name, scores in (("a", dict(enumerate(rewards))), ("b", dict.fromkeys(kept, 1))):
        records = [
            {"task_id": n, "trial": 0, "reward": r, "traj": said, "info": {}} for n, r in scores.items()
        ]
        (lab.path / "t.json").write_text(json.dumps(records))
        lab.import_traces(lab.path / "t.json", name=name)
    assert lab.compare("a", "b").picked_for_failing == picked


def test_a_regression_is_known_flaky_only_by_the_earlier_systems_own_answers(lab, shop):
    shop(AGENT.replace('tl.settings()["fails"]', 'tl.settings()["fails"] + look("here")'), data="a")
    data = lab.path / "scenarios/shop/data"
    earlier = lab.run("shop")
    data.write_text("1")
    before, after = lab.run("shop"), lab.run("shop", settings={"fails": "ab"})
    assert lab.compare(before, after).history == {"a": "known flaky", "b": "steady before"}
    assert lab.compare(earlier, after).history == {"b": "asked only once"}
