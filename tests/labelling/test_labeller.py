import pytest

from tests.labelled import CRITIQUE, MODEL, RUN, SECRETS, do, sent, store, trace
from tide_lab import TideError
from tide_lab.records.label import LabelStore


def leaks(widget):
    return [secret for secret in SECRETS if secret in sent(widget)]


def test_nothing_is_sent_of_a_trace_but_its_conversation_until_it_is_labelled(lab):
    labeller = lab.label(store(lab), by="disagreement", labeller="ana")
    assert "Question" in labeller.reading and leaks(labeller) == []
    do(labeller, "give", verdict="defer")
    do(labeller, "go", to=0)
    assert leaks(labeller) == []
    do(labeller, "give", verdict="fail")
    assert leaks(labeller) == []
    do(labeller, "go", to=0)
    assert {RUN, MODEL, CRITIQUE} <= set(leaks(labeller))


def test_a_change_of_mind_and_an_undo_are_new_lines(lab):
    labeller = lab.label(store(lab), 3, labeller="ana")
    do(labeller, "give", verdict="fail", note="Too long")
    do(labeller, "go", to=0)
    do(labeller, "go", to=0, note="Far too long")
    do(labeller, "give", verdict="pass")
    for _ in range(4):
        do(labeller, "undo")
    assert [(x.verdict, x.note, x.blind) for x in lab.workspace.labels.history()] == [
        ("fail", "Too long", True),
        ("fail", "Far too long", True),
        ("pass", "Far too long", False),
        ("fail", "Far too long", True),
        ("fail", "Too long", True),
        ("withdrawn", "", True),
    ]
    assert lab.labels().empty and labeller.state["note"] == "Too long"


def test_a_note_is_masked_before_it_is_stored(lab):
    do(lab.label(store(lab), labeller="ana"), "give", verdict="fail", note="Ask nora@example.com about $84")
    assert list(lab.labels().note) == ["Ask [EMAIL_1] about $84"]


def test_a_label_that_cannot_be_saved_keeps_its_trace_in_sight(lab, monkeypatch):
    labeller = lab.label(store(lab), labeller="ana")

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(LabelStore, "add", full)
    assert "No space" in do(labeller, "give", verdict="pass")
    assert labeller.state["place"] == 0 and labeller.labels.empty


def test_two_people_see_only_their_own_and_the_owner_settles(lab):
    drawn = lab.draw(store(lab), 4, among=["ana", "ben"], overlap=1, name="spring", owner="olu")
    ana, ben = (lab.label("spring", labeller=name) for name in ("ana", "ben"))
    for verdict in ("fail", "pass", "pass", "defer"):
        do(ana, "give", verdict=verdict, note="Hers")
        do(ben, "give", verdict="pass", note="His")
    do(again := lab.label(drawn, labeller="ben"), "go", to=0)
    assert "His" in sent(again) and "Hers" not in sent(again)
    progress = lab.label_sets().iloc[0]
    assert (progress.labelled, progress.disputed, progress.left) == (4, 1, {"ana": 1, "ben": 0})

    with pytest.raises(TideError, match="for its owner to settle"):
        lab.settle("spring", owner="ben")
    settling = lab.settle("spring", owner="olu")
    assert "Hers" in sent(settling) and "His" in sent(settling) and leaks(settling) == []
    do(settling, "give", verdict="fail", note="She is right")
    standard = lab.workspace.labels.standard()[drawn.items[0].hash]
    assert (standard.passed, standard.note) == (False, "She is right") and settling.state["done"]
    assert lab.settle(RUN, owner="olu").state["done"]


def test_the_same_answer_twice_is_asked_about_once(lab):
    labeller = lab.label(store(lab, [trace(1), trace(1, repeat=1)]), labeller="ana")
    do(labeller, "give", verdict="pass")
    assert labeller.state["done"] and lab.label_sets().labelled[0] == 2


def test_what_cannot_be_labelled_says_why(lab):
    run = store(lab)
    lab.draw(run, 4, among=["ana", "ben"], name="spring")
    do(lab.label(run, labeller="bot", by_model=True), "give", verdict="pass")
    for arguments, keywords, words in [
        (["spring"], {"labeller": "anna"}, "did you mean 'ana'"),
        (["sprang"], {}, "did you mean 'spring'"),
        (["spring", 5], {}, "leave out 'sample'"),
        ([run], {"labeller": "bot"}, "has labelled as a model"),
    ]:
        with pytest.raises(TideError, match=words):
            lab.label(*arguments, **keywords)
    run.folder.traces_file.write_text(trace(1, "Changed.").model_dump_json() + "\n")
    with pytest.raises(TideError, match="no longer holds"):
        lab.label("spring", labeller="ana")
