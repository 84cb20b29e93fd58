import shutil
from datetime import UTC, datetime

import pytest

from tests.loopback import error
from tests.reporting.in_process import no_kernel, text_of
from tide_lab.nightly import nightly

pytestmark = pytest.mark.slow

AGENT = """
    def agent(messages): return tl.model().ask(messages).text
    def model(request): return "Fine."
"""
TOML = 'stand_in = "agent:model"\n[nightly]\nbaseline = "base"\nlive_every_days = 0\n'


def test_the_page_outlives_old_runs_and_an_outage_points_to_the_last_score(lab, make_suite, server):
    def night(day):
        with no_kernel():
            return nightly(lab, now=datetime(2027, 1, day, tzinfo=UTC))

    make_suite(AGENT, toml=TOML)
    lab.run("shop", name="base")
    shutil.rmtree(lab.path / "runs" / night(4)[0].tonight[0])
    text = text_of(night(5)[1])
    assert "Fine None of the" in text and "Nothing needs reading" in text and "mostly unseen" in text
    server.play(error(529))
    make_suite(AGENT, toml=TOML + 'model = "anthropic:claude-haiku-4-5"')
    text = text_of(night(6)[1])
    assert "No score" in text and "Last scored night Fine 2027-01-05" in text and "%" not in text
    assert "night-shop-2027-01-06-replay: replay of base" in text
