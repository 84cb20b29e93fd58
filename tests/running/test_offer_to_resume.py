import pytest

import tide_lab as tl
from tide_lab.errors import TideWarning
from tide_lab.records.faults import Fault

pytestmark = pytest.mark.slow


@pytest.fixture
def interrupted(lab, make_suite):
    make_suite("def agent(messages): return 'Fine.'", ["One?", "Two?", "Three?"])
    folder = lab.run("shop", name="a").folder
    folder.traces_file.write_text(folder.traces_file.read_text().splitlines(keepends=True)[0])
    folder.write(folder.read().model_copy(update={"stopped": Fault(kind="interrupted", detail="")}))


def test_the_same_name_again_offers_to_resume(lab, interrupted):
    with pytest.raises(tl.TideError, match=r"stopped after 1 of 3 traces; lab.resume\('a'\)"):
        lab.run("shop", name="a")
    assert lab.resume("a").status == "complete"


def test_the_same_run_with_no_name_says_so_first_and_another_does_not(lab, interrupted, recwarn):
    lab.run("shop", only="s0")
    assert not [said for said in recwarn if "resume" in str(said.message)]
    with pytest.warns(TideWarning, match=r"lab.resume\('a'\)"):
        lab.run("shop")
