import json
import shutil
import subprocess
import sys

import pytest

import tide_lab as tl
from scenarios.household.building.build import build
from scenarios.household.building.facts import context
from scenarios.household.building.ledger import build_ledger
from scenarios.household.building.outlook import outlook
from scenarios.household.building.templates import SUITE

pytestmark = pytest.mark.slow


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def suite(lab):
    """A workspace's own copy of the suite."""
    folder = lab.path / "scenarios" / "household"
    shutil.copytree(SUITE, folder, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    return folder


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")


def test_a_seed_gives_the_same_bytes_in_another_process(lab, suite, built):
    command = [sys.executable, "-m", "tide_lab", "household", "build", "--seed", "3", "--json"]
    printed = json.loads(subprocess.run(command, cwd=lab.path, capture_output=True, check=True).stdout)
    assert printed["id"] == built(3).name
    assert contents(lab.path / "data" / "household" / "worlds" / printed["id"]) == contents(built(3))


def test_variants_have_other_names_figures_and_ids(built):
    keys = [json.loads((built(seed) / "key.json").read_text(encoding="utf-8")) for seed in range(6)]
    assert [key["world"] for key in keys] == [built(seed).name for seed in range(6)]
    assert (
        len({key["world"] for key in keys}) == len({key["facts"]["take_home"]["value"] for key in keys}) == 6
    )
    assert len({key["values"]["owner_name"] for key in keys}) > 3


def test_building_again_restores_what_is_missing(default_world, tmp_path):
    folder = tmp_path / "data" / "household" / "worlds" / default_world.name
    shutil.copytree(default_world, folder)
    (folder / "key.json").unlink()
    shutil.rmtree(folder / "assets" / "statements")
    assert build(0, tmp_path) == folder and contents(folder) == contents(default_world)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("content/screenshots.toml", "Bring milk", "Bring eggs"), ("people/wife.toml", 'id = "', 'id = "x')],
)
def test_the_id_changes_with_the_content(cli, suite, default_world, file, old, new):
    edit(suite / file, old, new)
    result = cli("household", "build", "--json")
    assert result.code == 0 and json.loads(result.out)["id"] != default_world.name


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("content/mail.toml", "{{ cabin|cents }}", "{{ chalet }}", "mail.toml, at cabin.text: 'chalet'"),
        ("content/screenshots.toml", "swimming stays", "lessons stay", "facts.swimming: shot/wife-cuts"),
        ("content/web/moonmoss.toml", "(/vault)", "(/safe)", "no page is at moonmoss.example/safe"),
        ("facts.toml", "gross = [8700", "gross = [5400", "seed 0 cannot meet"),
        ("facts.toml", "gross * 12", "gros * 12", "'gros' is undefined"),
        ("facts.toml", "gross = [8700, 8400, 9300, 50]", "gross = 8400", "figures.gross"),
        ("traps/costs.toml", "[860, 720, 980, 20]", "860", "braces.amount"),
        ("facts.toml", "\n[choices]", "\n[choices", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_built(lab, cli, suite, file, old, new, said):
    edit(suite / file, old, new)
    result = cli("household", "build")
    assert result.code == 2 and said in result.err and not (lab.path / "data" / "household").exists()


def test_a_negative_seed_is_refused():
    with pytest.raises(tl.TideError, match="give 0 for the default"):
        context(-1)


def test_the_outlook_of_a_case_worked_by_hand():
    values = {
        "start": "2026-11-02",
        "lean_months": 7,
        "own_cash": 1000,
        "take_home": 3000,
        "essentials": 1900,
    }
    values |= {"swimming": 0, "fun_floor": 100, "extras": 900, "fund": 6000, "target": 2000}
    values |= {"store_card": 1000, "store_card_apr": 0, "store_card_minimum": 100}
    values |= {"main_card": 0, "main_card_apr": 20, "main_card_minimum": 0}
    values["coming"] = [{"amount": 3000, "month": "2027-01", "yearly": False}]
    cut, uncut = outlook(values).values()
    assert (cut["lowest"], cut["lowest_month"], uncut["lowest"]) == (700, "2027-01", -1700)
    assert (cut["fund_month"], cut["target_month"]) == ("2027-07", "2027-09")


def test_many_variants_have_a_past_that_could_have_happened():
    for seed in range(12):
        values = context(seed)
        books = build_ledger(values, seed)["books"]
        lowest = {name: min(row["balance"] for row in book["all"]["rows"]) for name, book in books.items()}
        assert lowest["checking"] > 0 and lowest["main_card"] > -values["main_card_limit"], seed
        assert min(lowest["savings"], books["savings"]["all"]["opening"]) > values["sister_share"], seed
        assert values["fund_low"] < values["fund"] < values["fund_high"]
