"""Ways in which a label or a note could be lost, tried through the labeller's own page."""

import pytest
from playwright.sync_api import expect

from tests.labelled import RUN, do, store
from tests.labelling.test_sheets import fill
from tests.widget_host import host, press
from tide_lab import TideError

pytestmark = pytest.mark.slow


@pytest.fixture
def labeller(lab, chromium):
    """Opens a new labeller on a set of three, as after a restart."""
    lab.draw(store(lab), 3, name="spring", owner="olu")
    return lambda name="ana", delay=0: host(chromium.new_page(), lab.label("spring", labeller=name), delay)


def first(lab):
    content = lab.workspace.labels.sets()["spring"].items[0].hash
    return [(x.verdict, x.note) for x in lab.workspace.labels.latest() if x.hash == content]


def write(page, note):
    press(page, "Enter")
    page.fill("textarea", note)


@pytest.mark.parametrize("name", ["ana.csv", "ana.xlsx"])
def test_importing_a_sheet_again_keeps_a_later_change(lab, labeller, name):
    path = fill(lab.label_sheet("spring", lab.path / name, labeller="ana"), label="pass", note="Old")
    lab.import_labels(path)
    filled_in = lab.label_sheet("spring", lab.path / f"again-{name}", labeller="ana")
    page = labeller()
    page.locator(".steps button").first.click()
    expect(page.locator("textarea")).to_have_value("Old")
    write(page, "New")
    press(page, "Enter", "f")
    for sheet in (path, filled_in):
        done = lab.import_labels(sheet)
        assert (done.added, done.outdated, first(lab)) == (0, 1, [("fail", "New")]) and "--overwrite" in repr(
            done
        )
    assert lab.import_labels(path, overwrite=True).added == 1 and first(lab) == [("pass", "Old")]


def test_a_sheet_that_is_edited_back_and_forth_is_followed(lab):
    path = lab.label_sheet(lab.draw(store(lab), 1, name="spring"), lab.path / "ana.csv", labeller="ana")
    for verdict in ("pass", "fail", "pass"):
        lab.import_labels(fill(path, label=verdict))
        assert first(lab) == [(verdict, "")]
    lab.import_labels(fill(lab.label_sheet("spring", lab.path / "new.csv", labeller="ana"), label="fail"))
    assert first(lab) == [("fail", "")]


def test_an_export_replaces_only_an_unedited_export(lab, cli):
    do(lab.label(store(lab), 1, labeller="ana", name="spring"), "give", verdict="pass")
    sheet = fill(lab.label_sheet("spring", lab.path / "ben.xlsx", labeller="ben"), label="fail")
    assert [cli("labels", "export", "all.csv").code for _ in range(2)] == [0, 0]
    for path in (sheet, fill(lab.path / "all.csv", note="Mine")):
        before = path.read_bytes()
        assert "may hold labels" in cli("labels", "export", path).err and path.read_bytes() == before


def test_a_verdict_straight_after_an_edited_note_is_kept(lab, labeller):
    page = labeller(delay=300)
    press(page, "f", "ArrowLeft")
    write(page, "Fine after all")
    page.keyboard.press("Enter")
    press(page, "p")
    assert first(lab) == [("pass", "Fine after all")]


def test_a_note_with_no_verdict_survives_and_is_no_label(lab, labeller):
    page = labeller()
    write(page, "Half a thought for nora@example.com")
    page.wait_for_timeout(600)
    page.evaluate("settled()")
    again = labeller()
    assert again.input_value("textarea") == "Half a thought for [EMAIL_1]" and lab.labels().empty
    press(again, "f")
    assert first(lab) == [("fail", "Half a thought for [EMAIL_1]")]


@pytest.mark.parametrize("key", ["ArrowRight", "f"])
def test_an_older_labeller_does_not_blank_a_newer_note(lab, labeller, key):
    press(older := labeller(), "f", "ArrowLeft")
    press(newer := labeller(), "ArrowLeft")
    write(newer, "Newer")
    press(newer, "Enter")
    press(older, key)
    assert first(lab) == [("fail", "Newer")]


def test_undo_after_a_restart_goes_back_one_change_at_a_time(lab, labeller):
    press(labeller(), "p", "ArrowLeft", "f", "ArrowLeft", "p")
    for left in ([("fail", "")], [("pass", "")], []):
        press(labeller(), "u")
        assert first(lab) == left


def test_only_a_sets_owner_rules_and_a_ruling_ends_with_its_dispute(lab, labeller, chromium):
    press(labeller("ana"), "p")
    press(ben := labeller("ben"), "f")
    own = lab.draw(RUN, name="bens", owner="ben")
    for name in (RUN, own.name):
        with pytest.raises(TideError, match=r"for its owner to settle.*olu"):
            lab.settle(name, owner="ben")
    with pytest.raises(TideError, match="for olu to settle"):
        lab.import_labels(fill(lab.export_labels(lab.path / "all.csv"), ruling="true"))
    press(host(chromium.new_page(), lab.settle(RUN, owner="Olu")), "f")
    assert [said.passed for said in lab.workspace.labels.standard().values()] == [False]
    press(ben, "ArrowLeft", "p")
    assert [said.passed for said in lab.workspace.labels.standard().values()] == [True]


def test_a_name_in_another_case_carries_on(lab, labeller):
    press(labeller("ana"), "p")
    assert "Trace 2 · 1 of 3 done" in labeller("ANA").inner_text(".so-far")
    shared = lab.draw(RUN, 2, among=["Ana", "Ben"], overlap=1)
    assert (
        shared.items[0].labellers == ["ana", "Ben"]
        and lab.label(shared, labeller="ben").state["labeller"] == "Ben"
    )


def test_a_misspelt_question_makes_no_set(lab, cli):
    lab.draw(store(lab), 2, question="Stale data")
    for typed, meant in (("overal", "overall"), ("Stale dta", "Stale data")):
        assert f"did you mean '{meant}'" in cli("labels", "draw", RUN, "--question", typed).err
    assert len(lab.label_sets()) == 1 and lab.draw(RUN, question="stale  DATA").question == "Stale data"
    assert cli("labels", "draw", RUN, "--question", "Stale date", "--new-question").code == 0
