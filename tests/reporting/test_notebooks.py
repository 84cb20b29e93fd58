import pytest

import tide_lab as tl
from tests.reporting.in_process import changed_by_running_again

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    lab = tl.Lab(tmp_path_factory.mktemp("samples"))
    lab.init()
    return lab


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("cycle_summary", {}),
        ("run_report", {}),
        ("explore_failures", {}),
        ("label", {}),
        ("scenario_design", {"drafts": 2}),
    ],
)
def test_any_cell_can_be_run_again_in_any_order(samples, name, parameters):
    path = samples.path / f"notebooks/{name}.ipynb"
    assert "tide_lab." not in path.read_text()
    assert changed_by_running_again(path, samples.path, **parameters) == []
