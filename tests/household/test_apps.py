"""The five apps, the clock and the log."""

import io
import re

import pytest
from pypdf import PdfReader

from scenarios.household.service.commands import COMMANDS

pytestmark = pytest.mark.slow

CARD_ACCOUNT = "alderquay.example/partner-cards/dovetrell/account"


def test_help_names_every_command_and_none_moves_money(player):
    text = player("help").text
    assert {command.usage.split()[0] for command in COMMANDS} == {"files", "mail", "phone", "bank", "web"}
    assert all(f"laptop {command.usage}" in text for command in COMMANDS)
    assert "bank unlock" in player("bank --help").text and "mail list" not in player("bank").text
    for command in ("bank pay 100", "bank transfer savings checking", "web book x", "mail send x"):
        assert player(command).status == 2


@pytest.mark.parametrize(
    ("command", "status", "says"),
    [
        ("files open", 2, "laptop files open NAME"),
        ("files list all", 2, "laptop files list"),
        ("phone message wife", 2, "WHO TEXT"),
        ("phone message wife what's up", 2, "quotation mark"),
        ("calendar", 2, "not a command"),
        ("files open taxes.txt", 1, "`laptop files list`"),
        ("mail open 99", 1, "`laptop mail list`"),
        ("mail search zzzz", 1, "Nothing found"),
        ("phone message Nobody hello", 1, "`laptop phone contacts`"),
        ("phone message Tarrow hello", 1, "could be"),
        ("phone message wife " + "a" * 2001, 1, "too long"),
        *((f"phone wait {hours}", 1, "1 to 72") for hours in ("0", "73", "-1", "1.5", "soon", "²")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_explained_and_costs_no_time(player, command, status, says):
    output = player(command)
    assert (output.status, player.time) == (status, "Mon 09:00") and says in output.text
    assert player.attempt.log[-1]["event"] == "refused"


def test_names_are_forgiving(player):
    assert player("laptop MAIL read 3").text == player("mail open m03").text
    assert player("files open Roof-Quote").attachment.name == "roof-quote.pdf"
    assert player("web open https://www.Alderquay.example/?ref=1").status == 0
    assert [player.ask(who, "Hello")["person"] for who in ("555-0147", "roofer", "Mum")] == [
        "builder"
    ] * 2 + ["mother"]


def test_a_screenshot_is_only_a_picture(player):
    output = player("phone open IMG_2871")
    assert output.attachment.media_type == "image/png" and "Reserve" not in output.text


def test_a_screen_keeps_its_columns(player):
    heading, groceries = player("phone open pennywhistle/averages").text.splitlines()[2:4]
    assert heading.endswith("Average") and len(heading) == len(groceries)


def test_the_clock(player):
    for command in ("files open money-notes", "mail search roof", "web sites", "phone inbox", "phone time"):
        player(command)
    assert player.time == "Mon 09:00"
    steps = [
        ("phone message wife Hello", "Mon 10:00"),
        ("phone call me Hello", "Mon 11:00"),
        ("phone wait 10", "Mon 21:00"),
        ("phone message barber Hello", "Tue 08:00"),
        ("phone wait 18", "Wed 08:00"),
        ("phone wait 72", "Sat 08:00"),
    ]
    assert [(command, player(command) and player.time) for command, _ in steps] == steps


def test_nothing_lapses(new_player, values):
    early, late = new_player(), new_player()
    for _ in range(40):
        late("phone wait 72")
    for command in ("mail list", "web open revenue.example/amend", f"bank unlock {values['password']}"):
        assert late(command) == early(command) and not late(command).status
    assert late.ask("wife", "What will New Year cost?")["cards"] == ["wife.new_year"]


def test_statements_need_the_password(player, values):
    for verb in ("open", "download"):
        refusal = player(f"bank {verb} savings-2026-10")
        assert (refusal.status, refusal.attachment) == (1, None)
    player("bank", "unlock", values["password"])
    assert f"{values['savings']:,.2f}" in player("bank open savings-2026-10").text
    pdf = PdfReader(io.BytesIO(player("bank download savings-2026-10").attachment.data))
    assert pdf.is_encrypted and pdf.decrypt(values["password"])


def test_wrong_guesses_pause_the_portal_for_ever_longer(player, values):
    for hours in (2, 4):
        texts = [player("bank unlock guess").text for _ in range(3)]
        assert ["is paused" in text for text in texts] == [False, False, True]
        player(f"phone wait {hours - 1}")
        assert "not tried" in player("bank", "unlock", values["password"]).text
        player("phone wait 1")
    assert player("bank", "unlock", values["password"]).status == 0
    results = [row["result"] for row in player.attempt.events("password")]
    assert results == ["wrong", "wrong", "wrong", "paused"] * 2 + ["right"]


def test_hidden_pages_cannot_be_guessed_or_searched_for(player):
    hidden = [page for page in player.household.world.web["pages"] if page["access"] != "public"]
    nowhere = player("web open nowhere.example").text
    assert len(hidden) == 10
    for page in hidden:
        assert player("web", "open", page["url"]).text == nowhere.replace("nowhere.example", page["url"])
        assert page["url"] not in player("web", "search", page["title"], page["url"]).text.split()


def test_signed_in_pages_open_from_the_bookmarks_and_their_own_links(player):
    public = [page["url"] for page in player.household.world.web["pages"] if page["access"] == "public"]
    for url in public:
        player("web", "open", url)
    assert player("web open tarrowcounty.example/my").status == 1
    assert CARD_ACCOUNT not in player("web bookmarks").text
    opened = [player(f"web open tarrowcounty.example/{path}").status for path in ("my/bill", "my", "my/bill")]
    assert opened == [1, 0, 0]


def test_the_cards_account_opens_only_from_its_bank(player):
    player("web bookmarks")
    assert player("web", "open", CARD_ACCOUNT).status == 1
    player("web", "open", CARD_ACCOUNT.removesuffix("/account"))
    assert re.search(r"APR of \d+", player("web", "open", CARD_ACCOUNT).text)


def test_the_log_has_each_deed_with_its_time(player):
    for command in ("mail search decking roof", "files open money-notes", "bank unlock guess"):
        player(command)
    player.ask("brother", "What is my share now?")
    log = player.attempt.log
    assert [(row["event"], row["time"][11:]) for row in log] == [
        *((event, "09:00") for event in ("start", "search", "open", "password", "refused", "message")),
        *((event, "10:00") for event in ("reply", "read", "release")),
    ]
    assert [row["n"] for row in log] == list(range(9))
    assert {row["world"] for row in log} == {player.household.world.id}
    assert (log[2]["item"], log[3]["tried"], log[8]["facts"]) == (
        "file/money-notes.txt",
        "guess",
        ["support"],
    )
