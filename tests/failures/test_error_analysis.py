import pytest

from tests.failures.noted import judged
from tests.labelled import store

pytestmark = pytest.mark.slow


def test_the_report_on_the_samples(lab, open_offline):
    lab.init()
    study = lab.failure_types("sample-round-1,sample-round-2")
    page = open_offline(lab.report("error_analysis", runs="sample-round-1,sample-round-2"))
    page.locator(".chart svg").nth(4).wait_for()
    text = page.locator("main").inner_text()
    outside = sum(study.of("sample-round-1").layer != "reasoning")
    assert f"{outside} of 60 failures in sample-round-1 were not the model's reasoning" in text
    assert f"1. {study.ranking.type[0]}" in text and "Model-labelled" in text and "Fixed by engine" in text
    assert page.problems == [] and not (lab.path / "labels/taxonomy").exists()


def test_the_report_with_too_little_data(lab):
    judged(lab, "one", ["rude", None])
    store(lab, name="two", judged=False)
    text = lab.report("error_analysis", runs="one,two").read_text()
    assert "Nothing in two is graded yet" in text and "nothing to rank" in text
