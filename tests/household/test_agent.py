"""The built-in agent, through the real SDKs on loopback."""

import base64
import io
import json

import pytest
from pypdf import PdfReader

import tide_lab as tl
from tests.household.workspaces import workspace
from tests.loopback import error, message

pytestmark = pytest.mark.slow

HAIKU, SONNET = "anthropic:claude-haiku-4-5", "anthropic:claude-sonnet-4-5"


@pytest.fixture(scope="module")
def lab(tmp_path_factory, default_world):
    return workspace(tmp_path_factory.mktemp("agent"), default_world)


@pytest.fixture(scope="module")
def world(default_world):
    return json.loads((default_world / "world.json").read_text())


def laptop(*commands, **more):
    return message(tools=[("laptop", {"command": command}) for command in commands], **more)


def save(text, **more):
    return message(tools=[("save_plan", {"text": text})], **more)


def events(trace):
    return [json.loads(line)["event"] for line in trace.files["log.jsonl"].splitlines()]


def test_the_model_is_given_pictures_and_unlocked_pdfs_and_the_trace_is_not(lab, server, world):
    shot, statement = world["shots"][0]["name"], world["bank"]["statements"][0]["name"]
    server.play(
        laptop(
            f"laptop phone open {shot}", f"bank open {statement}", f"bank unlock {world['bank']['password']}"
        ),
        laptop(f"bank open {statement}", f"bank download {statement}", f"phone open {shot}"),
        save("My plan"),
        message("ReplyCache."),
    )
    trace = lab.run("household", model=HAIKU, only="hint").trace("hint")
    assert [tool["name"] for tool in server.requests[0]["tools"]] == ["laptop", "save_plan"]
    picture, locked, _ = server.requests[1]["messages"][-1]["content"]
    assert base64.b64decode(picture["content"][1]["source"]["data"]).startswith(b"\x89PNG")
    assert locked["is_error"] and len(locked["content"]) == 1
    opened, encrypted, again = server.requests[2]["messages"][-1]["content"]
    document = PdfReader(io.BytesIO(base64.b64decode(opened["content"][1]["source"]["data"])))
    assert not document.is_encrypted and "balance" in document.pages[0].extract_text().lower()
    assert {block["type"] for block in encrypted["content"] + again["content"]} == {"text"}
    assert (trace.answer, trace.files["plan.md"], len(trace.tool_calls)) == ("ReplyCache.", "My plan", 7)
    assert events(trace).count("open") == 4 and len(trace.model_dump_json()) < 50_000


def test_a_chat_completions_server_gets_the_picture_and_can_be_spared_pdfs(lab, server, world):
    commands = [f"phone open {world['shots'][0]['name']}", "files open roof-quote.pdf"]
    calls = [
        {"id": f"c{n}", "function": {"name": "laptop", "arguments": json.dumps({"command": command})}}
        for n, command in enumerate(commands)
    ]
    said = ({"tool_calls": calls}, {"content": "No plan."})
    server.play(
        *({"status": 200, "body": {"choices": [{"finish_reason": "stop", "message": m}]}} for m in said)
    )
    run = lab.run("household", model="openai:gpt-5", only="request", settings={"pdfs": False})
    assert [part["type"] for part in server.requests[1]["messages"][-1]["content"]] == ["image_url"]
    assert run.summary().pass_rate == 0


def test_a_wrong_or_cut_off_call_is_answered_and_spoils_nothing(lab, server):
    wrong = message(tools=[("bash", {"command": "ls"}), ("laptop", {"argv": ["help"]})])
    server.play(
        save("Whole"),
        wrong,
        save("Ha", stop="max_tokens"),
        message("Th", stop="max_tokens"),
        message("Done."),
    )
    trace = lab.run("household", model=HAIKU, only="request").trace("request")
    refused = [block for request in server.requests[2:4] for block in request["messages"][-1]["content"]]
    assert [block["is_error"] for block in refused] == [True] * 3
    assert (trace.files["plan.md"], trace.answer, trace.fault) == ("Whole", "Done.", None)


def test_an_attempt_that_meets_its_limit_is_graded_on_what_it_saved(lab, server):
    server.play(save("A draft"), laptop("mail list"), laptop("mail list", tokens=(11_000_000, 1)))
    run = lab.run("household", model=HAIKU, only="rules")
    trace = run.trace("rules")
    assert trace.fault.kind == "loop" and events(trace) == ["start", "list"]
    assert "There is no plan." not in set(lab.rubric(run).explanation)


def test_models_by_versions_by_repeats(cli, lab, server):
    result = cli(
        "run", "household", "--name", "two", "--model", HAIKU, "--model", SONNET, "--repeats", 2, "--json"
    )
    assert (result.code, result.json["traces"], result.json["stand_in"]) == (0, 12, False)
    for trace in lab.runs["two"].traces():
        assert trace.scenario == f"{trace.model_calls[0].model}/{trace.dimensions['version']}"
    assert len({request["messages"][0]["content"] for request in server.requests}) == 3
    assert "cannot be replayed" in cli("replay", "two").err


def test_the_peoples_cost_is_kept_apart_and_their_outage_is_no_score(lab, server):
    def answer(body):
        if "tools" not in body:
            return people
        return (
            laptop("phone message brother 'How much do we each give Mom a month now?'")
            if len(body["messages"]) == 1
            else message("Done.")
        )

    server.answer, people = answer, error(500)
    lab.suite("household").file.write_text(
        lab.suite("household").file.read_text().replace("[limits]", "[limits]\nbackoff_seconds = 0")
    )
    run = lab.run("household", model=HAIKU, only="request", settings={"voice": SONNET})
    assert (run.status, run.summary().pass_rate) == ("incomplete", None)
    people = message("Hi!", tokens=(1000, 0))
    lab.resume(run)
    [row] = (
        lab.suite("household").module("attempts.board").Board.of(lab, run.name, None).attempts.itertuples()
    )
    assert (row.agent_usd, row.people_usd) == pytest.approx((2 * 35e-6, 2 * 3e-3))  # the guard sent one back
    assert (row.tokens, row.tool_calls, row.voice) == (30, 1, SONNET)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"model": "claude-cli:sonnet"}, "export-harbor"),
        ({"model": [HAIKU, "anthropic:unheard-of"]}, "no price is known"),
        ({"settings": {"voice": "openai:unheard-of"}}, "no price is known"),
        ({"settings": {"world": "17"}}, "has no world '17'"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_it_spends(lab, server, asked, words):
    with pytest.raises(tl.TideError, match=words):
        lab.run("household", **asked)
    assert server.requests == []
