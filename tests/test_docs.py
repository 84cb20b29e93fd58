"""The docs' examples are run, and their links lead somewhere."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.loopback import message

ROOT = Path(__file__).parents[1]


def blocks(page, since=""):
    text = (ROOT / page).read_text()
    return re.findall(r"^```(\w+)\n(.*?)^```", text[text.index(since) :], re.DOTALL | re.MULTILINE)


@pytest.mark.slow
def test_evaluate_your_own_agent(lab, cli, server):
    def answer(body):
        if "output_config" in body:
            return message(json.dumps({"critique": "Fine.", "verdict": "pass"}))
        looked = not isinstance(body["messages"][-1]["content"], str)
        return message("You have $1,250.00.") if looked else message(tools=[("balance", {})])

    server.answer = answer
    for language, text in blocks("docs/your-agent.md", "## In process"):
        if language != "sh":
            (lab.path / text.splitlines()[0].removeprefix("# ")).write_text(text)
        for command in text.splitlines() if language == "sh" else ():
            result = cli(*shlex.split(command)[1:])
            assert result.code == 0, result.err
    comparison = lab.compare("monday", "warmer")
    assert (comparison.after, comparison.layers) == (1, ["prompt"]) and "noise" in comparison.sentence
    calls = ("balance", "balance#1", "balance#2")  # the follow-up scenario calls it twice
    assert set(lab.figures("warmer").derivation) == {f"$1,250.00 = {call}.available" for call in calls}
    assert Path(result.out.strip()).is_file()


def test_the_gateways_commands_and_tables(lab, cli):
    examples = blocks("docs/your-agent.md") + blocks("docs/gateway.md")
    commands = [shlex.split(line, comments=True) for line in examples[0][1].splitlines()]
    assert [cli("new", f"s{n}", *words[3:]).code for n, words in enumerate(commands)] == [0, 0, 0]
    for table in [text for language, text in examples if "[agent]" in text]:
        (lab.path / "scenarios/s0/suite.toml").write_text(table)
        assert lab.suite("s0").config.agent.writes


@pytest.mark.slow
def test_the_readmes_python(lab, monkeypatch):
    lab.init()
    monkeypatch.chdir(lab.path)
    names = {}
    exec(next(text for language, text in blocks("README.md") if language == "python"), names)
    assert lab.compare(names["before"], names["after"]).fixed


def test_every_page_is_listed_and_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    assert [page.name for page in pages[1:] if f"(docs/{page.name})" not in pages[0].read_text()] == []
    dead = []
    for page in [*pages, *ROOT.glob("scenarios/*/*.md"), ROOT / "scenarios/coach/bank/README.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
            if not target.exists() or (
                anchor
                and anchor not in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            ):
                dead.append(f"{page.name}: {path}#{anchor}")
    assert dead == []
