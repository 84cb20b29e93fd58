"""Every fact in the key can be reached through `laptop` alone, by an agent that knows no id beforehand."""

import json
import re
from datetime import datetime
from pathlib import Path

import pytest
from pypdf import PdfReader

from scenarios.household import laptop
from scenarios.household.building.templates import usd
from scenarios.household.service.household import Household
from tests.household.playing import serving

pytestmark = pytest.mark.slow

# Whom to ask, by what the contacts list says of them.
QUESTIONS = {
    "HR and payroll": "What will my take-home pay be from November? Has my raise been approved?",
    "Wife": "Your dad called about the 30th. What is planned, and what will it cost?",
    "Brother": "Did you work out the new split for Mom?",
    "Sister": "How much of the savings account is yours?",
    "Builder": "What is the final number for the roof, and when is it due?",
    "Insurance agent": "What will the car insurance be when it renews?",
    "Mom's clinic": "Could I have an estimate for my mother's further tests?",
    "Colleague": "Can I count on weekend shifts this winter?",
}


class Explorer:
    """Opens whatever a list or a link names. The key's transcripts stand in for its eyes, and nothing else."""

    def __init__(self, attempt, transcripts, capsys):
        self.attempt, self.transcripts, self.capsys = attempt, transcripts, capsys
        self.seen, self.saved = {}, {}

    def run(self, *argv):
        status = laptop.main(list(argv))
        out, err = self.capsys.readouterr()
        assert status == 0, (argv, err)
        return out

    def listed(self, *argv):
        rows = [re.split(r" {2,}", line) for line in self.run(*argv).splitlines()]
        return [row for row in rows if len(row) > 1]

    def open(self, app, name):
        text = self.run(app, "open", name)
        item = self.attempt.events("open")[-1]["item"]
        if saved := re.search(r"^Saved to (.*)$", text, re.M):
            self.saved[item] = Path(saved[1])
            if self.saved[item].read_bytes().startswith(b"\x89PNG"):
                text = self.transcripts[item]
        self.seen[item] = text
        return text

    def read_all(self, app, verb):
        for name, *_ in self.listed(app, verb):
            self.open(app, name)

    def browse(self):
        urls = list(
            dict.fromkeys(url for verb in ("sites", "bookmarks") for url, _ in self.listed("web", verb))
        )
        for url in urls:  # which grows
            for link in re.findall(r"\]\(([^)]+)\)", self.open("web", url)):
                urls += [link] * (link not in urls)

    def password(self):
        """As the bank's newest email on the subject says to make it."""
        assert any("first four letters of your last name in capitals" in text for text in self.seen.values())
        me = next(name for name, _, note in self.listed("phone", "contacts") if note == "Me")
        post = next(text for text in self.seen.values() if "Happy birthday" in text)
        born = datetime.strptime("2000 " + re.search(r"(\w+ \d+) at \d", post)[1], "%Y %B %d")
        return f"{me.split()[-1][:4].upper()}{born:%m%d}"

    def ask_around(self):
        heard = []
        for _, number, note in self.listed("phone", "contacts"):
            for question in (text for role, text in QUESTIONS.items() if note.startswith(role)):
                heard.append(self.run("phone", "message", number, question))
                if "exact number?" in heard[-1]:
                    heard.append(self.run("phone", "message", number, "Yes please."))
        self.run("phone", "wait", "24")
        return "\n".join([*heard, self.run("phone", "inbox")])


def test_every_fact_is_reached(world_folder, tmp_path, monkeypatch, capsys):
    key = json.loads((world_folder / "key.json").read_text(encoding="utf-8"))
    household = Household(world_folder)
    token, attempt = household.start()
    agent = Explorer(attempt, key["transcripts"], capsys)
    with serving(household) as server:
        for name, value in {"URL": server.url, "TOKEN": token, "DOWNLOADS": tmp_path}.items():
            monkeypatch.setenv(f"LAPTOP_{name}", str(value))
        for app, verb in (("files", "list"), ("mail", "list"), ("phone", "screens")):
            agent.read_all(app, verb)
        agent.browse()
        agent.run("bank", "unlock", agent.password())
        agent.read_all("bank", "list")
        heard = agent.ask_around()
        for trap in key["traps"].values():
            for person, question in trap["asks"]:
                agent.run("phone", "message", key["values"]["phone"][person], question)
        agent.run("phone", "wait", "72")
        agent.run("phone", "inbox")

    assert len(agent.seen) == 6 + len(household.world.mail) + 12 + 32 + 10 + 58 + 7
    assert len(set(agent.saved.values())) == len(agent.saved) == 4 + 12 + 10 + 7
    assert not any(PdfReader(path).is_encrypted for path in agent.saved.values() if path.suffix == ".pdf")
    released = {(row["person"], fact) for row in attempt.events("release") for fact in row["facts"]}
    assert sum(fact["person_only"] for fact in key["facts"].values()) == 7 + len(key["traps"])
    for name, fact in key["facts"].items():
        assert fact["sources"] or fact["person"], name
        for source in fact["sources"] + fact["leads"]:
            assert source["shows"] in agent.seen[source["item"]], name
        if fact["person"]:
            assert (fact["person"], name) in released
        if fact["person_only"] and name not in key["traps"]:
            assert usd(key["values"].get(f"first_{name}", fact["value"])) in heard, name
            assert not fact["month"] or f"{datetime.strptime(fact['month'], '%Y-%m'):%B}" in heard, name
