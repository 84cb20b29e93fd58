"""The labelling page, from the file to the imported labels."""

import pytest
from playwright.sync_api import expect

from tests.labelled import CRITIQUE, MODEL, RUN, do, store, trace

pytestmark = pytest.mark.slow

TEXT = "</script><script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> $90 and $84"


@pytest.fixture
def drawn(lab, cli):
    found = lab.draw(store(lab), 6, among=["ana", "ben"], overlap=1, name="secret-set")
    do(lab.label(found, labeller="ben"), "give", verdict="fail", note="His secret")
    assert cli("labels", "page", "secret-set", "ana.html", "--labeller", "Ana").code == 0
    return found


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def opened(open_offline, path, width=1200):
    page = open_offline(path, width)
    expect(page.locator(".tide-labeller")).to_be_focused()
    return page


def save(page, path):
    with page.expect_download() as download:
        page.locator(".desk .save").click()
    download.value.save_as(path)
    return path


def hers(lab, drawn):
    own = {x.hash: (x.verdict, x.note) for x in lab.workspace.labels.latest() if x.labeller == "ana"}
    return [own.get(item.hash) for item in drawn.items]


def test_its_source_is_blind_and_holds_only_that_persons_share(lab, drawn):
    source = (lab.path / "ana.html").read_text()
    secrets = (RUN, MODEL, CRITIQUE, "secret-set", "His secret", "approximate", "bills", drawn.items[0].hash)
    assert [secret for secret in secrets if secret in source] == []
    split = lab.draw(RUN, 10, among=["ana", "ben"], overlap=0)
    source = lab.label_page(split, lab.path / "ana.html", labeller="ana").read_text()
    assert [f"Question {item.scenario[1:]}?" in source for item in split.items] == [
        item.labellers == ["ana"] for item in split.items
    ]


def test_labels_go_from_the_keyboard_through_a_reload_and_a_file_into_the_set(lab, cli, drawn, open_offline):
    page, note = opened(open_offline, lab.path / "ana.html"), '=1+1, "quoted"; café\nand more'
    press(page, "Enter")
    page.keyboard.insert_text(note)
    press(page, "Enter", "f", "p", "f", "u", "d", "Enter")
    page.keyboard.type("half a thought")
    page.reload()
    expect(page.locator(".so-far")).to_have_text("Trace 4 · 3 of 6 done, 1 deferred")
    expect(page.locator("textarea")).to_have_value("half a thought")
    result = cli("labels", "import", save(page, lab.path / "back.csv"), "--json").json
    assert (result["added"], result["labellers"], result["label_sets"]) == (
        4,
        {"ana": "person"},
        [drawn.name],
    )
    assert hers(lab, drawn) == [
        ("fail", note),
        ("pass", ""),
        ("defer", ""),
        ("defer", "half a thought"),
        None,
        None,
    ]
    assert lab.import_labels(lab.path / "back.csv").added == 0 and page.problems == []


def test_the_later_label_stands_whatever_the_order_of_the_files(lab, drawn, open_offline):
    page, saved = opened(open_offline, lab.path / "ana.html"), []
    for number, key in enumerate("pfp"):
        page.locator(".steps button").first.click()
        press(page, key)
        saved.append(save(page, lab.path / f"back ({number}).csv"))
    for number, verdict in ((0, "pass"), (1, "fail"), (2, "pass"), (1, "pass")):
        lab.import_labels(saved[number])
        assert hers(lab, drawn)[0] == (verdict, "")
    do(lab.label(drawn, labeller="ana"), "give", place=0, verdict="fail", note="In the widget")
    assert lab.import_labels(saved[2]).outdated == 1

    lab.label_page(drawn, lab.path / "ana.html", labeller="ana")
    page.reload()
    page.locator(".steps button").first.click()
    expect(page.locator("textarea")).to_have_value("In the widget")
    press(page, "ArrowRight", "p")
    lab.import_labels(save(page, lab.path / "more.csv"))
    press(page, "u")
    lab.import_labels(save(page, lab.path / "less.csv"))
    assert hers(lab, drawn)[:2] == [("fail", "In the widget"), None]


def test_an_older_tab_does_not_blank_a_newer_note(lab, drawn, open_offline):
    older = opened(open_offline, lab.path / "ana.html")
    newer = older.context.new_page()
    newer.goto(older.url)
    newer.fill("textarea", "Newer")
    newer.click(".answer.fail")
    older.wait_for_function("Object.values(localStorage).some((kept) => kept.includes('\"fail\"'))")
    older.click("[data-by='1']")
    lab.import_labels(save(older, lab.path / "back.csv"))
    assert hers(lab, drawn)[0] == ("fail", "Newer")


def test_on_a_phone_it_fits_works_by_touch_and_runs_no_ones_text(lab, open_offline):
    rude = lab.draw(store(lab, [trace(number, TEXT) for number in range(2)]), question="rude")
    page = opened(open_offline, lab.label_page(rude, lab.path / "a.html", labeller="bot", by_model=True), 360)
    assert (
        page.inner_text(".said.agent").strip() == TEXT
        and page.locator(".reading").bounding_box()["height"] > 550
    )
    for word in ("Yes", "No"):
        button = page.locator(".answer", has_text=word)
        assert button.bounding_box()["height"] >= 44
        button.click()
    assert "save your labels as a file" in page.inner_text(".end")
    lab.import_labels(save(page, lab.path / "back.csv"))
    assert lab.labels()[["verdict", "by"]].to_numpy().tolist() == [["fail", "model"], ["pass", "model"]]
    assert (
        page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]
        and page.problems == []
    )


def test_it_replaces_no_other_file(lab, cli, drawn):
    (lab.path / "mine.html").write_text("Mine")
    for name, words in (("mine.html", "already there"), ("ana.csv", "end its name in .html")):
        assert words in cli("labels", "page", drawn.name, name, "--labeller", "ana").err
    assert "did you mean 'ana'" in cli("labels", "page", drawn.name, "x.html", "--labeller", "anna").err
