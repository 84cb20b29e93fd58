import json
import os
import shutil
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

import tide_lab as tl
from tests.jupyter import jupyter, jupyter_server  # noqa: F401
from tests.loopback import Loopback
from tide_lab.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a browser or JupyterLab is slow, marked or not."""
    for item in items:
        if {"chromium", "jupyter_server"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "OTEL_", "TIDE_LAB_")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared():
    """The public test data, which lives beside the checkout and is never committed."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@pytest.fixture
def lab(tmp_path):
    return tl.Lab(tmp_path)


@pytest.fixture
def make_suite(lab):
    """Writes a suite from its agent's source. Questions become the scenarios s0, s1 and so on."""

    def make(source, questions=("Hello?",), toml="", name="shop", limits="", files=None):
        folder = lab.path / "scenarios" / name
        folder.mkdir(parents=True, exist_ok=True)
        scenarios = [
            {"id": f"s{n}"} | (question if isinstance(question, dict) else {"question": question})
            for n, question in enumerate(questions)
        ]
        head = 'agent = "agent:agent"\nscenarios = "scenarios.json"\n'
        contents = {
            "agent.py": "import tide_lab as tl\n" + textwrap.dedent(source),
            "scenarios.json": json.dumps(scenarios),
            "suite.toml": f"{head}{textwrap.dedent(toml)}\n[limits]\nbackoff_seconds = 0.001\n{limits}",
        }
        for file, text in (contents | (files or {})).items():
            (folder / file).write_text(textwrap.dedent(text))
        return folder

    return make


@pytest.fixture
def server(monkeypatch, no_real_keys):
    """Both SDKs point at it, with a dummy key."""
    with Loopback() as loopback:
        for provider, path in (("ANTHROPIC", ""), ("OPENAI", "/v1")):
            monkeypatch.setenv(f"{provider}_BASE_URL", loopback.url + path)
            monkeypatch.setenv(f"{provider}_API_KEY", "dummy")
        yield loopback
        loopback.shutdown()


@pytest.fixture
def cli(lab, capsys, monkeypatch):
    """Runs `tide-lab …` in the test's workspace."""
    monkeypatch.chdir(lab.path)

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        data = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(code=exit.value.code, out=out, err=err, json=data)

    return call


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_offline(chromium):
    """Opens a file with the network off. The page's `problems` lists console errors and any request."""
    contexts = []

    def open_page(path, width=1200):
        contexts.append(chromium.new_context(offline=True, viewport={"width": width, "height": 900}))
        page = contexts[-1].new_page()
        page.problems = []
        page.on("console", lambda said: said.type == "error" and page.problems.append(said.text))
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on(
            "request", lambda request: request.url.startswith("file:") or page.problems.append(request.url)
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
