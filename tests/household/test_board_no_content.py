"""The attempt board under `--no-content`."""

import re

import pytest

from tests.household.workspaces import workspace
from tests.reporting.in_process import no_kernel, text_of


@pytest.mark.slow
def test_the_board_keeps_its_checks_names_and_loses_the_households_figures(tmp_path, default_world, values):
    lab = workspace(tmp_path, default_world)
    lab.run("household", name="scripted", only=["reference/hint", "asks-no-one/hint"])
    with no_kernel():
        text = text_of(lab.report("attempt_board", runs="scripted", no_content=True))
    assert "1 of 2 attempts passed every check" in text and "Asked none of the nine people" in text
    assert not (lost := re.findall(r".{0,60}withheld\.?\].{0,30}", text)), "\n".join(lost)
    assert not [name for name in ("take_home", "sister_share") if f"{values[name]:,}" in text]
