"""The service over HTTP, and the `laptop` file."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from scenarios.household import laptop
from scenarios.household.service.household import Household
from scenarios.household.service.output import ServiceError
from scenarios.household.service.server import Server
from scenarios.household.service.voice import Speaker
from tests.household.playing import request, serving

SUITE = Path(laptop.__file__).parent
BARE_PYTHON = [sys.executable, "-S", "-E", "-B"]  # no installed package can be imported


@pytest.fixture
def service(default_world, tmp_path):
    with serving(Household(default_world, tmp_path / "state")) as server:
        yield server


def say(server, token, *argv):
    status, answer = request(server, "/laptop", {"argv": argv}, token)
    assert status == 200
    return answer


def test_the_service_and_laptop_import_only_the_standard_library():
    imported = set()
    for path in [SUITE / "laptop.py", *(SUITE / "service").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    assert imported and {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


@pytest.mark.slow
def test_bare_python_serves_a_world_without_its_key_and_survives_being_killed(
    default_world, tmp_path, values
):
    shutil.copytree(default_world, tmp_path / "world", ignore=shutil.ignore_patterns("key.json"))
    shutil.copytree(SUITE / "service", tmp_path / "service")
    shutil.copy(SUITE / "laptop.py", tmp_path)
    env = os.environ | {"LAPTOP_TOKEN": "a token of some length"}

    @contextmanager
    def started():
        command = [*BARE_PYTHON, "-m", "service", "world", "--state", "state", "--port", "0"]
        with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                env["LAPTOP_URL"] = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
                yield
            finally:
                process.kill()

    def run(*argv):
        return subprocess.check_output([*BARE_PYTHON, "laptop.py", *argv], cwd=tmp_path, env=env, text=True)

    with started():
        run("bank", "unlock", values["password"])
        run("phone", "message", "sister", "How much of the savings is yours?")
    with started():
        reply = run("phone", "message", "sister", "Yes please")
        run("bank", "open", "savings-2026-10")
    assert f"${values['first_sister_share']:,}" in reply and "11:00" in reply
    assert (tmp_path / "downloads" / "savings-2026-10.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_24_attempts_at_once_keep_to_themselves(service, values):
    def play(number):
        _, started = request(service, "/attempts", {"label": number}, service.operator_token)
        token = started["token"]
        say(service, token, "bank", "unlock", values["password"] if number % 2 else "guess")
        say(service, token, "phone", "message", "builder", f"What do I still owe? Ref {number}.")
        for _ in range(number % 4):
            say(service, token, "phone", "wait", "1")
        if number % 3:
            say(service, token, "web", "bookmarks")
        return token

    with ThreadPoolExecutor(24) as pool:
        tokens = list(pool.map(play, range(24)))
    assert len(set(tokens)) == 24 and min(map(len, tokens)) >= 32
    for number, token in enumerate(tokens):
        assert say(service, token, "bank", "open", "savings-2026-10")["status"] == (not number % 2)
        assert say(service, token, "web", "open", "revenue.example/my")["status"] == (not number % 3)
        assert f"{10 + number % 4}:00" in say(service, token, "phone", "time")["text"]
        thread = say(service, token, "phone", "thread", "builder")["text"]
        assert re.findall(r"Ref (\d+)", thread) == [str(number)] and "exact number?" in thread


def test_commands_of_one_attempt_take_turns(service):
    token, attempt = service.household.start()
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda _: say(service, token, "phone", "wait", "1"), range(12)))
    rows = [json.loads(line) for line in attempt.path.read_text().splitlines()]
    assert [(row["n"], int(row["time"][11:13])) for row in rows] == [(n, 9 + n) for n in range(13)]


def test_a_restart_keeps_the_pause_the_links_and_the_reply_on_its_way(new_player, default_world, tmp_path):
    before = new_player(state=tmp_path)
    for command in ("web bookmarks", "phone message HR 'What is my net pay?'", *["bank unlock guess"] * 3):
        before(command)
    with before.attempt.path.open("a") as log:
        log.write('{"n": 99, "event": "cut of')
    household = Household(default_world, tmp_path)
    attempt = household.find(before.token)
    assert attempt.log == before.attempt.log
    assert "not tried" in household.run(attempt, "bank unlock guess").text
    assert household.run(attempt, "web open revenue.example/my").status == 0
    household.run(attempt, "phone wait 24")
    assert "take-home" in household.run(attempt, "phone inbox").text
    assert Household(default_world, tmp_path).find(before.token).log == attempt.log
    assert before.token not in f"{attempt.path}{attempt.path.read_text()}"


@pytest.mark.slow
def test_a_token_opens_only_its_own_attempt_at_its_own_world(service, built):
    token, attempt = service.household.start()
    for wrong in ("", token[:-1], attempt.name, service.operator_token, "é"):
        assert request(service, "/laptop", {"argv": ["help"]}, wrong)[0] == 401
    assert request(service, "/attempts", {}, token)[0] == 401
    assert Household(built(1), service.household.state).find(token) is None
    with pytest.raises(ServiceError, match="could be guessed"):
        service.household.start(token="1234")


def test_no_route_or_command_gives_away_a_file_or_a_card(service, default_world, tmp_path):
    token, _ = service.household.start()
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    asset = next(path for path in (default_world / "assets").rglob("*.pdf")).relative_to(default_world)
    names = [
        "key.json",
        "../key.json",
        "people.json",
        "world.json",
        str(asset),
        str(outside),
        "wife.new_year",
    ]
    for name in names:
        for method in ("GET", "POST"):
            assert request(service, f"/{name}", None, token, method)[0] == 404
        for app in ("files", "mail", "phone", "bank", "web"):
            answer = say(service, token, app, "open", name)
            assert (answer["status"], answer["attachment"]) == (1, None)
    assert request(service, "/health", method="GET") == (200, {"world": default_world.name})
    with pytest.raises(ServiceError, match="no asset"):
        service.household.world.attachment("assets/../key.json", "key")


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"\xff", b"[" * 5000, {}, {"argv": "help"}, {"argv": [1]}], ids=range(7)
)
def test_a_bad_request_is_refused(service, body):
    assert request(service, "/laptop", body, service.household.start()[0])[0] == 400


def test_a_models_outage_costs_no_time_and_shows_no_card(default_world):
    def fail(system, messages):
        raise RuntimeError(messages[0]["content"])

    with serving(Household(default_world, voice=Speaker("down", fail))) as server:
        token, attempt = server.household.start()
        argv = ["phone", "message", "brother", "What is my share now?"]
        status, answer = request(server, "/laptop", {"argv": argv}, token)
    assert status == 503 and "$" not in answer["error"]
    assert [(row["event"], row["time"][11:]) for row in attempt.log] == [
        ("start", "09:00"),
        ("fault", "09:00"),
    ]


def test_a_bad_set_up_is_told_in_one_line(service, default_world, tmp_path):
    with pytest.raises(ServiceError, match=r"world\.json is missing"):
        Household(tmp_path)
    with pytest.raises(ServiceError, match="another --port"):
        Server(service.household, port=service.server_address[1])
    token, attempt = service.household.start()
    attempt.path.write_text("junk\n")
    with pytest.raises(ServiceError, match="line 1"):
        Household(default_world, service.household.state).find(token)


def test_laptop_says_what_is_wrong_with_its_settings(service, tmp_path, monkeypatch, capsys):
    def trouble(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"LAPTOP_{name}", str(value))
        assert laptop.main(["files", "open", "roof-quote"]) == 3
        (line,) = capsys.readouterr().err.splitlines()
        return line

    token = tmp_path / "token"
    assert "LAPTOP_TOKEN is not set" in trouble(URL=service.url, TOKEN="", TOKEN_FILE="")
    assert "LAPTOP_TOKEN_FILE" in trouble(TOKEN_FILE=token)
    token.write_text("wrong\n")
    assert "belongs to no attempt" in trouble()
    token.write_text(service.household.start()[0] + "\n")
    assert "LAPTOP_DOWNLOADS" in trouble(DOWNLOADS=token)
    assert "write it like" in trouble(URL="localhost")


def test_the_serve_command(default_world, tmp_path, monkeypatch):
    from typer.testing import CliRunner

    from scenarios.household.commands import app

    monkeypatch.setattr(Server, "serve_forever", lambda self: None)
    options = ["serve", "--world", str(default_world), "--state", str(tmp_path), "--port", "0"]
    told = json.loads(CliRunner().invoke(app, [*options, "--attempts", "2", "--json"]).stdout)
    assert told["url"].startswith("http://127.0.0.1:") and told["world"] == default_world.name
    assert [Household(default_world, tmp_path).find(one["token"]).name for one in told["attempts"]] == [
        Path(one["log"]).stem for one in told["attempts"]
    ]
    assert "give one of them" in str(CliRunner().invoke(app, [*options, "--seed", "1"]).exception)
