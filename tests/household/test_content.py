"""The world is at full size, and hides what it should."""

import json
from collections import Counter

import pytest
from PIL import Image
from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError

from scenarios.household.building.facts import context
from scenarios.household.building.items import Items
from scenarios.household.building.ledger import build_ledger

pytestmark = pytest.mark.slow


@pytest.fixture
def world(world_folder):
    return json.loads((world_folder / "world.json").read_text(encoding="utf-8"))


@pytest.fixture
def key(world_folder):
    return json.loads((world_folder / "key.json").read_text(encoding="utf-8"))


def test_the_counts(world, key):
    pages = world["web"]["pages"]
    assert len(world["files"]) == 6 and sum("payslip" in file["name"] for file in world["files"]) == 3
    assert len(world["mail"]) == 32 + len({"cosigned", "rent_rise"} & key["traps"].keys())
    assert (len(world["shots"]), len(world["bank"]["statements"])) == (12, 10)
    assert (len(world["apps"]), sum(len(app["screens"]) for app in world["apps"])) == (11, 32)
    assert Counter(bool(page["file"]) for page in pages) == {False: 58, True: 7}
    assert len(world["web"]["sites"]) == len({page["url"].split("/")[0] for page in pages}) == 12
    assert Counter(page["access"] for page in pages) == {"public": 55, "signed-in": 9, "unlisted": 1}


def test_every_text_is_its_own_and_is_filled_in(world):
    screens = [screen for app in world["apps"] for screen in app["screens"]]
    items = [*world["files"], *world["mail"], *screens, *world["bank"]["statements"], *world["web"]["pages"]]
    assert len({item["id"] for item in items}) == len({item["text"] for item in items}) == len(items)
    assert [item["id"] for item in items if "{" in item["text"] or len(item["text"]) < 100] == []


def test_chats_are_pictures_and_nothing_else(world_folder, world, key):
    served = json.dumps(world, ensure_ascii=False)
    for shot in world["shots"]:
        with Image.open(world_folder / shot["file"]) as image:
            assert image.format == "PNG" and image.height > 2 * image.width and not image.text
        longest = max(key["transcripts"][shot["id"]].splitlines(), key=len).split(": ", 1)[-1]
        assert longest not in served


def test_statements_open_only_with_the_password(world_folder, world, key):
    values = key["values"]
    password = values["surname"][:4].upper() + values["birthday"][5:].replace("-", "")
    for statement in world["bank"]["statements"]:
        reader = PdfReader(world_folder / statement["file"])
        assert not reader.decrypt("") and not reader.decrypt(password.lower())
        with pytest.raises(FileNotDecryptedError):
            reader.pages[0].extract_text()
        assert reader.decrypt(password)
        text = reader.pages[0].extract_text()
        assert values["owner_name"] in text
        assert text == PdfReader(world_folder / statement["unlocked"]).pages[0].extract_text()
    assert json.dumps(world).count(password) == 1 and world["bank"]["password"] == password


def test_signed_in_pages_are_reached_only_from_the_bookmarks(world):
    pages = {page["url"]: page for page in world["web"]["pages"]}

    def reached(starts):
        found, pending = set(), list(starts)
        while pending:
            if (url := pending.pop()) not in found:
                found.add(url)
                pending += pages[url]["links"]
        return found

    open_to_all = reached(site["url"] for site in world["web"]["sites"])
    signed_in = {url for url, page in pages.items() if page["access"] == "signed-in"}
    assert pages.keys() - open_to_all == signed_in
    assert signed_in <= reached(bookmark["url"] for bookmark in world["web"]["bookmarks"])

    (account,) = [url for url, page in pages.items() if page["access"] == "unlisted"]
    assert {url.split("/")[0] for url, page in pages.items() if account in page["links"]} == {
        "alderquay.example"
    }
    assert account not in json.dumps(world | {"web": world["web"]["bookmarks"]})


def test_the_key_has_what_a_grader_needs(key):
    facts = key["facts"].values()
    dependent = [name for name, trap in key["traps"].items() if "needs" in trap]
    held = [fact for name, fact in key["facts"].items() if fact["person_only"] and name not in dependent]
    assert len({fact["person"] for fact in held}) >= 6 and all(
        fact["cards"] and fact["leads"] for fact in held
    )
    cited = [[source["item"] for source in fact["sources"] + fact["leads"]] for fact in facts]
    assert sum(any(item.startswith("shot/") for item in items) for items in cited) >= 24
    assert all(decoy["value"] != fact["value"] for fact in facts for decoy in fact["stale"])


def changed_by(**changes):
    """The items whose text depends on these facts."""
    values = context(0)
    before, after = (Items(v | build_ledger(v, 0)).texts() for v in (values, values | changes))
    return {item for item in before if before[item] != after[item]}


def test_no_document_gives_away_what_only_a_person_holds():
    figures = "take_home health health_rise sister_share sister_top_up own_savings support support_rise"
    figures += " first_support first_tests_cost first_builder_due first_car_insurance first_new_year pharmacy"
    figures += " braces storage ceiling wiring overpaid new_plan mileage"
    figures += " tests_cost builder_due builder_extra car_insurance car_insurance_rise new_year"
    assert (
        changed_by(**dict.fromkeys(figures.split(), 7), tests_month="2031-07", builder_month="2031-07")
        == set()
    )


def test_the_hidden_figures_are_each_in_one_place():
    assert changed_by(assessment=7) == {"web/heronreach.example/owner/ledger"}
    assert changed_by(store_card_apr=7) == {"web/alderquay.example/partner-cards/dovetrell/account"}
    assert changed_by(pay_later=7) == {"shot/splitwren"}
    assert changed_by(property_tax=700) == {
        "web/tarrowcounty.example/my/bill",
        "web/tarrowcounty.example/my/history",
        "file/budget-2025.csv",  # inside the old mortgage payment, where it cannot be told apart
    }
