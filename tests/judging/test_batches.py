import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import tide_lab as tl
from tests.loopback import message
from tide_lab.models.anthropic_batches import Batches
from tide_lab.models.config import ModelConfig, Price
from tide_lab.models.meter import Meter
from tide_lab.records.spend import total_spent

TOML = """
    [judges.overall]
    brief = "brief.md"
    model = "anthropic:claude-haiku-4-5"
    max_tokens = 1000
    [models."anthropic:claude-haiku-4-5"]
    price = { input = 1, output = 10 }
"""
EACH = (100 * 1 + 500 * 10) / 1e6 / 2


def fair(request):
    good = "good" in request["params"]["messages"][0]["content"]
    text = json.dumps({"critique": "Because.", "verdict": "pass" if good else "fail"})
    return {"type": "succeeded", "message": message(text, tokens=(100, 500))["body"]}


class Api(HTTPServer):
    """Ends a batch at the second poll, and gives its results in reverse."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent, self.polls, self.result, self.down = [], 0, fair, None

    def answer(self, path, body):
        if body:
            self.sent.append(body["requests"])
            self.polls = 0
            return 200, {"id": str(len(self.sent) - 1), "processing_status": "in_progress"}
        if self.down:
            return self.down, {"error": {"message": "no"}}
        name = path.split("/")[4]
        if path.endswith("/results"):
            lines = [{"custom_id": x["custom_id"], "result": self.result(x)} for x in self.sent[int(name)]]
            return 200, "".join(json.dumps(line) + "\n" for line in reversed(lines))
        self.polls += 1
        status = "ended" if self.polls > 1 else "in_progress"
        return 200, {"id": name, "processing_status": status, "results_url": f"{self.url}{path}/results"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, content = self.server.answer(self.path, body and json.loads(body))
        payload = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header(
            "content-type", "application/x-jsonl" if isinstance(content, str) else "application/json"
        )
        self.send_header("content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def api(monkeypatch, no_real_keys):
    with Api() as served:
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", served.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        yield served
        served.shutdown()


@pytest.fixture
def run(lab, make_suite, api):
    questions = [f"{n} {'good' if n < 3 else 'bad'}" for n in range(8)]
    source = "def agent(messages): return 'Yes.'"
    make_suite(source, questions, TOML, limits="batch_poll_seconds = 0.001", files={"brief.md": "Be fair."})
    return lab.run("shop", name="one")


def spent(lab):
    return sum(map(total_spent, (lab.path / "labels/verdicts/spend").glob("*.jsonl")))


def test_the_recorded_exchange(api, shared):
    text = (shared / "replies/ruby-llm/batch_create_poll_results.json").read_text()
    script = json.loads(text.replace("https://api.anthropic.com", api.url))
    recorded, last_poll = script[0]["request"]["body"]["requests"], script[-2]
    script.insert(-1, last_poll)  # the SDK looks the batch up again to find its results

    def play(path, body):
        step = script.pop(0)
        assert api.url + path == step["request"]["url"]
        if body:
            for ours, theirs in zip(body["requests"], recorded, strict=True):
                assert all(
                    ours["params"][key] == theirs["params"][key]
                    for key in ("model", "messages", "max_tokens")
                )
        return step["response"]["status"], step["response"]["body"]

    api.answer = play
    name = "anthropic:claude-haiku-4-5"
    batches = Batches(name, Meter(models={name: ModelConfig(price=Price(input=1, output=5))}))
    batch = batches.send(
        {x["custom_id"]: tl.Request(x["params"]["messages"], max_tokens=64000) for x in recorded}
    )
    while not batches.ended(batch):
        pass
    results = batches.results(batch)
    assert ({key: reply.text for key, reply in results.items()}, script) == ({"0": "4", "1": "Jupiter"}, [])
    assert results["0"].cost_usd == pytest.approx((20 + 5 * 5) / 1e6 / 2)


@pytest.mark.slow
def test_results_are_matched_by_id_at_half_price(lab, run, api, cli):
    result = cli("judge", "one", "--batch", "--json")
    assert (result.code, result.json["cost_usd"]) == (0, pytest.approx(8 * EACH))
    assert list(run.table.passed) == [True] * 3 + [False] * 5
    assert "schema" in api.sent[0][0]["params"]["output_config"]["format"]
    assert lab.judge(run).tally.cached == 8 and len(api.sent) == 1


@pytest.mark.slow
def test_a_restart_takes_up_the_wait_and_pays_once(lab, run, api, monkeypatch):
    def interrupt(self, batch):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Batches, "ended", interrupt)
        lab.judge(run, batch=True)
    api.down = 503
    assert "the batch is kept" in repr(tl.Lab(lab.path).judge("one", batch=True))
    api.down = 404
    with pytest.raises(tl.TideError, match="to give up the batch"):
        lab.judge(run, batch=True)
    api.down = None
    assert tl.Lab(lab.path).judge("one", batch=True).complete
    assert (len(api.sent), spent(lab)) == (1, pytest.approx(8 * EACH))


@pytest.mark.slow
def test_the_cap_holds_the_most_that_a_batch_could_cost(lab, run, api):
    tally = lab.judge(run, batch=True, max_cost=0.015).tally
    assert 0 < tally.cost_usd <= 0.015 and tally.unscored == 8 - tally.judged > 0
    assert len(api.sent[0]) == 2 and len(api.sent) > 1
    assert lab.judge(run, batch=True).complete and sum(map(len, api.sent)) == 8


def test_a_failed_request_is_unscored_and_an_unreadable_one_is_asked_once_more(lab, run, api):
    odd = {
        "0": {
            "type": "errored",
            "error": {"type": "error", "error": {"type": "api_error", "message": "Oops"}},
        },
        "1": {"type": "expired"},
        "2": {"type": "succeeded", "message": message("Hm.", tokens=(100, 500))["body"]},
    }
    api.result = lambda x: odd.get(
        json.loads(x["params"]["messages"][0]["content"])["turns"][0]["user"][0], fair(x)
    )
    judged = lab.judge(run, batch=True)
    assert (judged.tally.unscored, list(map(len, api.sent))) == (3, [8, 1])
    assert judged.tally.cost_usd == pytest.approx(7 * EACH) and "errored (Oops)" in repr(judged)


@pytest.mark.slow
def test_a_verdict_that_was_cut_off_is_sent_again_with_more_room(lab, run, api):
    cut = {"type": "succeeded", "message": message("", stop="max_tokens")["body"]}
    api.result = lambda request: fair(request) if request["params"]["max_tokens"] > 1000 else cut
    assert lab.judge(run, batch=True).complete
    assert [{x["params"]["max_tokens"] for x in batch} for batch in api.sent] == [{1000}, {8000}]


def test_only_anthropic_takes_batches(lab, run):
    with pytest.raises(tl.TideError, match="needs an anthropic: model"):
        lab.judge(run, model="openai:gpt-4o-mini", batch=True)
