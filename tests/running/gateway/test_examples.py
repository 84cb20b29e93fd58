"""The examples, on the real frameworks in their own environments, which `make examples` builds."""

import os
import runpy
import shutil
from pathlib import Path

import pytest

import tide_lab as tl
from tests.running.gateway.provider import Provider

EXAMPLES = Path(__file__).parents[3] / "examples"
INSTALLED = (".venv", "node_modules")


@pytest.fixture
def examples(tmp_path):
    if not all((EXAMPLES / name).is_dir() for name in INSTALLED):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make examples` first")
    ignored = shutil.ignore_patterns(*INSTALLED, "runs", "data", "labels")
    shutil.copytree(EXAMPLES, tmp_path, ignore=ignored, dirs_exist_ok=True)
    for name in INSTALLED:
        (tmp_path / name).symlink_to(EXAMPLES / name)
    return tl.Lab(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stream", "failing"), [(False, 0), (True, 0.3)], ids=["whole", "streamed-and-failing"]
)
@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("scenarios/*")))
def test_an_unedited_agent_is_run_and_replayed_frozen(examples, server, monkeypatch, name, stream, failing):
    log, config = examples.path / "log", examples.suite(name).file
    monkeypatch.setenv("SHOP_LOG", str(log))
    config.write_text(
        f"{config.read_text()}\n[limits]\nattempts = 12\nbackoff_seconds = 0.001\nconcurrency = 1"
    )
    assert not any("tide_lab" in path.read_text() for path in config.parent.glob("*.*"))
    server.answer = provider = Provider(runpy.run_path(EXAMPLES / "stand_in.py")["model"], failing)

    live = examples.run(name, settings={"stream": stream})
    assert live.summary().passed == 3 and live.notes == [] and live.cost_usd > 0
    assert sorted(log.read_text().split()) == ["find_order"] * 4 + ["read_policy"] * 2
    assert live.trace("refund").succeeded("refund_order")
    log.unlink()
    lengths, provider.seen = [len(request.messages) for request in provider.seen], []

    replay = examples.replay(live, settings={"prompt": "careful"})
    assert not log.exists() and replay.summary().passed == 3 and replay.notes == []
    for scenario, day in {"where-is-it": 2, "refund": 2, "asks-then-returns": 5}.items():
        before, after = live.trace(scenario), replay.trace(scenario)
        assert [(c.name, c.output, c.match) for c in after.tool_calls] == [
            (c.name, c.output, "exact") for c in before.tool_calls
        ]
        assert after.answer == f"Sorry for the trouble. {before.answer}"
        assert f"{day} March 2026" in after.system or f"2026-03-0{day}T" in after.system
    assert [len(request.messages) for request in provider.seen] == lengths
    assert {bool(body.get("stream")) for body in server.requests} == {stream}
    assert bool(provider.failures) == bool(failing) and examples.compare(live, replay).layers == ["prompt"]
