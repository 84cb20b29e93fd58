import json

import pytest
from typer.testing import CliRunner

import tide_lab as tl
from tide_lab.labelling.queue import LabelQueue


@pytest.fixture
def real(lab):
    chats = [
        {
            "id": name,
            "messages": [{"role": "user", "content": f"Q{n}?"}, {"role": "assistant", "content": "Yes."}],
        }
        for n, name in enumerate(["pat@example.com", *(f"T{n}" for n in range(1, 30))])
    ]
    (lab.path / "real.json").write_text(json.dumps(chats))
    return lab.import_traces(lab.path / "real.json", name="real")


def test_thumbs_attach_by_id_are_masked_and_are_never_labels(lab, real, cli):
    rows = [
        "Trace ID;Rating;Comment",
        "t3;👍;",
        "T7;Thumbs down;Mail me at pat@example.com",
        "T8;;",
        "T99;-1;",
    ]
    (lab.path / "t.csv").write_text("\n".join([*rows, "pat@example.com;down;"]), encoding="utf-16")
    done = cli("thumbs", "t.csv", "--json").json
    assert (done["added"], done["blank"], done["unknown"]) == (3, 1, ["T99"])
    assert cli("thumbs", "t.csv", "--json").json["unchanged"] == 3
    assert list(lab.thumbs(real).thumb) == ["down", "down", "up"]
    assert "example.com" not in (lab.path / "labels/thumbs.jsonl").read_text()
    assert "Mail me at" in real.trace("T7")._repr_html_()
    assert lab.labels().empty and real.summary("labels").unscored == 30


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,thumb\nT1,up\nT2,4", "row 3: '4' is neither up nor down"),
        ("id,thumb\nT1,up\n,down", "row 3: it has a thumb and no trace id"),
        ("id,thumb\nX1,up", "no trace has any of its ids"),
        ("id,comment\nT1,hm", "no column 'thumb'"),
    ],
)
def test_a_bad_table_adds_nothing(lab, real, text, words):
    (lab.path / "t.csv").write_text(text)
    with pytest.raises(tl.TideError, match=words):
        lab.import_thumbs(lab.path / "t.csv")
    assert lab.thumbs(real).empty


def test_thumbs_come_first_in_the_queue_and_stay_out_of_a_fair_sample(lab, real):
    drawn = lab.draw(real, 5)
    inside = drawn.items[-1].scenario
    outside = next(name for name, _ in real.rows if name not in {item.scenario for item in drawn.items})
    lab.thumb(real, inside, True)
    lab.thumb(real, outside, False)
    queue = LabelQueue(real, lab.draw(real, 5), "ann")
    assert [item.scenario for item in queue.items[:2]] == [outside, inside] and len(queue.items) == 6
    queue.give(0, "fail")
    queue.give(1, "pass")
    assert [label.label_set for label in queue.given.values()] == [None, drawn.name]
    assert LabelQueue(real, drawn, "ann").next_open() == 2 and len(LabelQueue(real, drawn, "bo").items) == 5
    assert (lab.draw(real, by="thumb").method, lab.draw(real, by="thumb").frame) == ("thumb", 2)


@pytest.mark.slow
def test_a_chat_is_recorded_takes_a_thumb_and_can_be_promoted_and_replayed(lab):
    lab.init()
    app = lab.suite("coach").resolve("commands:app")
    assert "no recorded answer" in CliRunner().invoke(app, ["chat", "/up"]).stderr
    CliRunner().invoke(app, ["chat"], input="Can I afford $5 today?\n/up\nWhat bills are coming up?\n")
    CliRunner().invoke(app, ["chat", "--resume", "/down it missed the rent"])
    worst = lab.thumbs("coach-chat").iloc[0]
    assert (worst.thumb, worst.comment, worst.question) == (
        "down",
        "it missed the rent",
        "What bills are coming up?",
    )
    name = lab.promote("coach-chat", worst.scenario, name="rent")
    again = lab.replay(lab.promoted("coach")).trace(name)
    assert again.replay_match == "exact" and again.history[0].content == "Can I afford $5 today?"
