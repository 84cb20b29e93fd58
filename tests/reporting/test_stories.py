"""The two reports for readers who have never seen an eval, the copy without content, and the index."""

import html
import json
import re
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup

import tide_lab as tl
from tests.labelled import store
from tests.reporting.in_process import no_kernel, text_of
from tests.studies.studied import label, write_suite
from tide_lab.reporting.index import write_index
from tide_lab.reporting.story import OwnersNotes

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def quickly():
    with no_kernel():
        yield


@pytest.fixture
def rounds(lab, make_suite):
    write_suite(make_suite, size=40, errors=0)
    before = lab.run("shop", name="a", settings={"skill": 0.3})
    fix = lab.replay(before, name="fix", settings={"skill": 1})
    after = lab.run("shop", name="b", settings={"skill": 1, "breaks": [1, 2, 3]})
    lab.judge([before, fix, after])
    return before, after


def test_a_cycle_is_told_from_its_records_with_the_owners_notes_in_place(lab, rounds):
    (lab.path / "n.md").write_text("For the board.\n\n## Improve\nWe <b>waited</b> a week.\n")
    text = text_of(lab.report("cycle_summary", before="a", after="b", notes="n.md"))
    passed, change = 40 - len(rounds[0].failed()), lab.compare(*rounds)
    order = [
        "The judge scores it higher",
        f"better on {len(change.fixed)} scenarios and worse on {len(change.broken) or 'none'}",
        f"{passed} of 40 passed",
        "37 of 40 passed",
        "For the board.",
        "01 Set-up",
        "02 Analyse",
        "03 Improve",
        f"Replay fix: {40 - passed} better, 0 worse of 40; a real gain, by the judge.",
        "We <b>waited</b> a week.",
        "04 Measure",
        "No person has graded any of the 80 answers",
        "Certify the judge",
        "Made by tide-lab report cycle_summary -p before a -p after b -p notes n.md",
    ]
    places = [text.index(words) for words in order]
    assert places == sorted(places)


def test_a_cycle_claims_no_gain_where_there_is_a_drop_or_no_score(lab, rounds):
    assert "The judge scores it lower" in text_of(lab.report("cycle_summary", before="b", after="a"))
    lab.run("shop", name="c", settings={"skill": 0.6})
    text = text_of(lab.report("cycle_summary", before="a", after="c"))
    assert "No score yet" in text and "tide-lab judge c" in text and "scores it higher" not in text


def test_the_owners_notes_are_split_at_chapter_headings_alone(tmp_path):
    (path := tmp_path / "n.md").write_text("## 2. Analyze\none\n### Aside\n```\n# Next\n```\n## Thanks\ntwo")
    notes = OwnersNotes(path, ["Analyse", "Next"])
    assert all(words in notes.on("Analyse").body for words in ("one", "Aside", "# Next"))
    assert "two" in notes.on().body and notes.on("Next").body == ""
    with pytest.raises(tl.TideError, match=r"gone\.md"):
        OwnersNotes(tmp_path / "gone.md", [])


def test_peoples_labels_alone_give_a_rate_once_a_random_sample_is_finished(lab, make_suite):
    write_suite(make_suite, size=40)
    run = lab.run("shop", name="a")
    drawn = lab.draw(run, 20)
    label(lab, run, drawn.model_copy(update={"items": drawn.items[:5]}))
    text = text_of(lab.report("run_report", run="a"))
    assert "No score yet" in text and "not a finished random sample" in text
    label(lab, run, drawn)
    right = sum("Right" in run.trace(item.scenario).answer for item in drawn.items)
    text = text_of(lab.report("run_report", run="a"))
    assert f"a random sample of 20 of the 40 answers, {right} passed" in text
    assert "The grades come from people" in text and "Wrong about" in text


def test_tau_bench_goes_from_import_to_a_page_with_no_agent(lab, cli, shared):
    assert cli("import", shared / "traces/tau-bench/gpt-4o-airline.json", "--name", "tau").code == 0
    page = lab.path / cli("report", "run_report", "-p", "run", "tau", "--json").json["path"]
    text = text_of(page)
    for words in ("84 of 200 passed", "Pass on every try 10 of 50", "An example:", "Connect the agent"):
        assert words in text
    assert page.stat().st_size < 3e6


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("run_report", {"run": "a"}),
        ("cycle_summary", {"before": "a", "after": "b", "notes": "n.md"}),
        ("round_comparison", {"before": "a", "after": "b"}),
        ("error_analysis", {"runs": "a,b"}),
        ("judge_agreement", {"run": "a"}),
    ],
)
def test_no_content_leaves_no_word_or_amount_in_any_file(lab, make_suite, name, parameters):
    agent = """
        @tl.tool
        def look(payee): return {"payee": "Zebedee Clinic", "owed": 7654.32}
        def agent(messages):
            look("Quillon")
            right = int(messages[0]["content"].split()[-1]) % tl.settings()["every"]
            return f"{'Right' if right else 'Wrong'}, Marzipan: you owe $7,654.32, and $9,871 in rent."
    """
    judge = """
        import json
        def judge(request):
            verdict = "pass" if "Right" in request.messages[0]["content"] else "fail"
            return json.dumps({"critique": "Invents the gondola rent of $9,871.", "verdict": verdict})
    """
    toml = '[settings]\nevery = 2\n[judges.overall]\nbrief = "b.md"\nmodel = "offline"\nstand_in = "j:judge"'
    questions = [f"Can I afford the $4,321 xylophone, try {n}" for n in range(9)]
    make_suite(agent, questions, toml, files={"j.py": judge, "b.md": "Is it right?"})
    lab.judge([before := lab.run("shop", name="a"), lab.run("shop", name="b", settings={"every": 3})])
    if name == "judge_agreement":
        label(lab, before, lab.draw(before, 9), wrong=[f"s{n}" for n in range(6)])
    (lab.path / "n.md").write_text("The yacht is sold.")
    secret = re.compile(r"zebedee|quillon|marzipan|gondola|xylophone|yacht|7,?654\.32|9,871|4,321", re.I)
    page = lab.report(name, no_content=True, **parameters)
    assert {path.name: secret.findall(path.read_text()) for path in page.parent.glob("[!.]*")} == {
        path.name: []
        for path in (page, *map(page.with_suffix, (".ipynb", ".json")), page.with_name("index.html"))
    }
    assert "leaves out conversation text" in text_of(page) and '"datasets"' in text_of(page)
    assert secret.search(text_of(lab.report(name, **parameters)))


def test_no_content_cleans_the_data_of_a_chart_of_ones_own(lab, make_suite):
    make_suite("def agent(messages): return 'It is $84.'", ["Can I afford the blue xylophone?"])
    lab.run("shop", name="a")
    source = """
import altair as alt, tide_lab as tl
rows = tl.Lab().runs["a"].table[["scenario", "question", "answer"]]
rows = rows.assign(label=rows.question, tip=rows.answer.str[-4:], height=17)
alt.Chart(rows, title="Paid $84").mark_bar().encode(x="label:N", y="height:Q")
"""
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), lab.path / "mine.ipynb"
    )
    text = text_of(lab.report(str(lab.path / "mine.ipynb"), no_content=True))
    spec = json.loads(text[text.index("{") :])
    row = {"scenario": "s0", "question": None, "answer": None, "label": "[withheld]", "tip": "[amount]."}
    assert list(spec["datasets"].values()) == [[row | {"height": 17}]] and spec["title"] == "Paid [amount]"


def test_no_content_knows_a_table_whatever_its_name_ends_in(lab):
    (lab.path / "verdicts.txt").write_text("id,remark\n1,the blue xylophone was too dear\n")
    source = """
import tide_lab as tl
from tide_lab.display import page
page.say(f"It says: {tl.read_table(table).texts('remark')[0]}")
"""
    cells = [
        nbformat.v4.new_code_cell("table = None", metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(source),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), lab.path / "mine.ipynb")
    text = text_of(lab.report(str(lab.path / "mine.ipynb"), no_content=True, table="verdicts.txt"))
    assert "[withheld]" in text and "xylophone" not in text


def test_the_index_lists_the_newest_first_draws_the_rate_and_drops_a_deleted_page(lab, rounds):
    pages = [lab.report("run_report", run=name) for name in ("b", "a")]
    index = lab.path / "reports/index.html"
    assert re.findall(r'href="(run_\w+.html)"', index.read_text()) == [pages[1].name, pages[0].name]
    points = json.loads((text := text_of(index))[text.index("{") :])["data"]["values"]
    assert [(p["name"], p["pass_rate"], p["low"], p["high"]) for p in points] == [
        (one.name, one.pass_rate, one.low, one.high) for one in (run.summary() for run in rounds)
    ]
    pages[0].unlink()
    assert "1 report, newest first" in text_of(write_index(lab.path))


def test_the_index_lists_a_page_of_version_0_1_and_a_page_of_no_known_origin(lab):
    (folder := lab.path / "reports").mkdir()
    entry = html.escape(json.dumps({"kind": "Run report", "title": "Old & good", "finding": "40 passed"}))
    (folder / "old.html").write_text(f'<head>\n<meta name="tide-lab-report" content="{entry}">\n</head>')
    (folder / "stray.html").write_text("<p>Hello</p>")
    text = text_of(write_index(lab.path))
    assert all(words in text for words in ("Old & good", "40 passed", "stray"))


def test_the_summarys_first_screen_says_what_still_fails_with_an_example(lab, rounds, open_offline):
    page = open_offline(lab.report("cycle_summary", before="a", after="b"))
    card = page.locator(".remaining")
    assert (
        "3 answers still fail" in page.inner_text(".finding") and "3 of 40 answers in b" in card.inner_text()
    )
    scenario = re.search(r"scenario (\w+)", card.text_content())[1]
    assert scenario in rounds[1].failed() and rounds[1].trace(scenario).answer in card.inner_text()
    assert card.bounding_box()["y"] + card.bounding_box()["height"] < 768


def test_the_index_says_where_to_start_and_pages_link_to_those_on_their_runs(lab, rounds):
    summary = lab.report("cycle_summary", before="a", after="b")
    report, bare = lab.report("run_report", run="b"), lab.report("run_report", run="a", no_content=True)

    def links(path, within):
        return [a["href"] for a in BeautifulSoup(path.read_text(), "html.parser").select(within)]

    assert links(lab.path / "reports/index.html", "a.start") == [summary.name]
    assert links(summary, "nav a") == [report.name, "index.html"]
    assert links(report, "nav a") == [summary.name, "index.html"] and links(bare, "nav a") == []
    report.unlink()
    write_index(lab.path)
    assert links(summary, "nav a") == ["index.html"]


def test_the_index_never_joins_the_samples_to_ones_own_runs(lab):
    lab.init()
    lab.report("cycle_summary", before="sample-round-1", after="sample-round-2")
    shutil.copytree(lab.path / "runs/sample-round-1", lab.path / "runs/mine")
    own = lab.report("run_report", run="mine")
    index = BeautifulSoup((lab.path / "reports/index.html").read_text(), "html.parser")
    lines = [json.loads(chart["data-spec"])["data"]["values"] for chart in index.select(".chart")]
    assert [[point["name"] for point in line] for line in lines] == [["sample-round-1", "sample-round-2"]]
    assert index.select_one("a.start")["href"] == own.name


def test_parameters_that_differ_only_in_name_give_two_pages(lab):
    cells = [nbformat.v4.new_code_cell("left = right = 0", metadata={"tags": ["parameters"]})]
    cells.append(nbformat.v4.new_code_cell("import tide_lab as tl\ntl.page.say(f'{left} and {right}')"))
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path := lab.path / "mine.ipynb")
    pages = [lab.report(str(path), **{name: 7}) for name in ("left", "right", "left", "right")]
    assert pages[:2] == pages[2:] and pages[0].name == "mine_7.html"
    assert "7 and 0" in text_of(pages[0]) and "0 and 7" in text_of(pages[1])


def test_only_the_checks_that_flagged_something_are_counted_as_flagging(lab):
    story = tl.story.RunStory(store(lab))
    assert (
        story.checks.query("status == 'pass'").check.nunique() > 1 and ", 1 flagged 5 of 20" in story.checked
    )
