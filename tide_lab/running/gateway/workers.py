"""The three ways to put a turn to an agent: a Python function, a command, and an HTTP service."""

import json
import os
import re
import socket
import sys
import threading
import time
from concurrent.futures import wait
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2

from tide_lab.exchange.values import at, parsed
from tide_lab.models.threads import spawn
from tide_lab.running.attempt import AgentFailed
from tide_lab.running.gateway import function_worker
from tide_lab.running.gateway.processes import Process, Processes
from tide_lab.suites.agent_config import AgentConfig, fill
from tide_lab.suites.suite import Suite

Messages = list[dict[str, Any]]
_POLL_SECONDS = 0.05


class Worker:
    """One copy of the agent, which holds one conversation at a time at an address of its own."""

    def __init__(
        self, suite: Suite, config: AgentConfig, processes: Processes, token: str, env: dict[str, str]
    ) -> None:
        self.suite, self.config, self.token = suite, config, token
        self.started = datetime.now().astimezone()  # a prompt may state any time since then as the present
        self._processes, self._env = processes, env
        self._process: Process | None = None
        self._values: dict[str, Any] = {}
        self._launched_with: object = None
        self._stopped = threading.Event()

    @property
    def log(self) -> str:
        return self._process.log if self._process else ""

    def prepare(self, settings: dict[str, Any]) -> None:
        """Readies it for a conversation. A process that has ended, or has other settings, is replaced."""
        self._stopped.clear()
        self._values |= {f"settings.{key}": value for key, value in settings.items()}
        wanted = [self._values[f"settings.{key}"] for key in sorted(self.config.launch_settings)]
        if not (self._process and self._process.running and wanted == self._launched_with):
            if self._process:
                self._process.kill()
            self.started, self._launched_with = datetime.now().astimezone(), wanted
            self._launch()
        if self._process:
            self._process.clear_log()

    def ask(self, messages: Messages, session: str) -> str:
        raise NotImplementedError

    def stop(self) -> None:
        """Ends the turn under way, from any thread."""
        self._stopped.set()
        if self._process:
            self._process.kill()

    def _launch(self) -> None:
        """Starts what lasts from turn to turn."""

    def _start(self, command: list[str], *, service: bool = False, **env: str) -> Process:
        def text(template: str) -> str:
            value = fill(template, self._values)
            return value if isinstance(value, str) else json.dumps(value)

        env = self._env | env | {name: text(value) for name, value in self.config.env.items()}
        self._process = self._processes.start(list(map(text, command)), env, service=service)
        if self._stopped.is_set():
            self._process.kill()
        return self._process

    def _too_slow(self, what: str) -> AgentFailed:
        self.stop()
        seconds = self.config.start_seconds
        return AgentFailed("setup", f"{what} within {seconds:g} seconds (start_seconds, under [agent])")


class FunctionWorker(Worker):
    def ask(self, messages: Messages, session: str) -> str:
        assert self._process is not None
        _send(self._process, messages, session)
        reply = self._reply(self._process)
        if "error" in reply:
            raise AgentFailed("exception", reply["error"], reply.get("where", ""))
        return str(reply["answer"])

    def _launch(self) -> None:
        python, function = self.config.python or sys.executable, str(self.config.function)
        if "/" in python:  # a bare name is looked up in PATH
            python = str(self.suite.folder / Path(python).expanduser())
        folders = map(str, [self._processes.folder, self.suite.folder, *self.suite.import_roots])
        process = self._start([python, "-u", function_worker.__file__, function, *folders])
        try:
            ready = spawn(lambda: self._reply(process)).result(self.config.start_seconds)
        except TimeoutError:
            raise self._too_slow(f"{function} was not imported") from None
        if "error" in ready:
            process.kill()
            place = f" ({ready['where']})" if ready.get("where") else ""
            raise AgentFailed("setup", f"{python} cannot import {function}{place}: {ready['error']}")

    @staticmethod
    def _reply(process: Process) -> dict[str, str]:
        line = process.stdout.readline()
        return (
            json.loads(line) if line.endswith(b"\n") else {"error": f"the agent's process {process.ending()}"}
        )


class CommandWorker(Worker):
    def ask(self, messages: Messages, session: str) -> str:
        process = self._start(self.config.command or [])
        output = spawn(process.stdout.read)
        _send(process, messages, session)
        with suppress(OSError):
            process.stdin.close()
        status = process.wait()
        process.kill()  # what it left running would hold its output open
        if status:
            raise AgentFailed("exception", f"the agent's command {process.ending()}")
        return output.result().decode(errors="replace").strip()


class ServiceWorker(Worker):
    _ports: set[int] = set()  # given to a service that may not have bound it yet
    _client: httpx2.Client | None = None

    def ask(self, messages: Messages, session: str) -> str:
        said = next((m["content"] for m in reversed(messages) if m.get("role") == "user"), "")
        values = self._values | {"messages": messages, "message": said, "session": session}
        body = fill(self.config.body or {"messages": "{messages}", "session": "{session}"}, values)
        url, client = fill(self.config.url, values), self._client
        assert client is not None
        sent = spawn(lambda: client.post(url, json=body))
        while wait([sent], _POLL_SECONDS).not_done:
            if self._stopped.is_set():  # its model calls are now refused; let it wind down before the next
                wait([sent], min(self.suite.config.limits.turn_seconds, 30))
                raise AgentFailed("interrupted", "the turn was stopped")
        try:
            return self._answer(sent.result())
        except httpx2.TransportError as error:
            if self._process and self._process.wait(1) is not None:
                raise AgentFailed("exception", f"the service {self._process.ending()}: {error}") from None
            if isinstance(error, httpx2.ConnectError) and not self._process:
                raise AgentFailed("setup", f"no service answers at {url} ({error}); start it") from None
            self.stop()
            raise AgentFailed("exception", f"the service gave no reply: {error}") from None

    def _launch(self) -> None:
        if missing := [name for name in self.config.headers_from_env.values() if name not in os.environ]:
            raise AgentFailed("setup", f"{missing[0]} is not set, and [agent] headers_from_env names it")
        headers = {header: os.environ[name] for header, name in self.config.headers_from_env.items()}
        secure = str(self.config.url).startswith("https")  # loading certificates is slow
        self._client = self._client or httpx2.Client(
            headers=headers | {"connection": "close"}, timeout=None, verify=secure, trust_env=secure
        )
        if not self.config.one_at_a_time:
            self._ports.discard(self._values.get("port", 0))
            self._values["port"] = self._free_port()
        address = urlsplit(fill(self.config.url, self._values))
        host, port = str(address.hostname), address.port or (443 if secure else 80)
        if not self.config.command:
            return
        if _listens(host, port):
            raise AgentFailed(
                "setup", f"port {port} is taken; stop what listens there, or write {{port}} in the url"
            )
        process = self._start(self.config.command, service=True, PORT=str(port))
        deadline = time.monotonic() + self.config.start_seconds
        while not _listens(host, port):
            if not process.running:
                raise AgentFailed(
                    "setup", f"the service {process.ending()} before it listened on port {port}"
                )
            if time.monotonic() > deadline:
                raise self._too_slow(f"the service did not listen on port {port}")
            time.sleep(_POLL_SECONDS)
        self._ports.discard(port)

    def _free_port(self) -> int:
        while True:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                if (port := int(probe.getsockname()[1])) not in self._ports:
                    self._ports.add(port)
                    return port

    def _answer(self, response: httpx2.Response) -> str:
        status, kind = response.status_code, response.headers.get("content-type", "")
        if not response.is_success:
            ours = status < 400 or status in (401, 403, 404, 405, 415, 422)
            cure = "; check url, body and headers_from_env under [agent]" if ours else ""
            detail = f"the service answered HTTP {status}: {response.text[:500]}{cure}"
            raise AgentFailed("setup" if ours else "exception", detail)
        path = self.config.answer
        if "event-stream" in kind:
            events = [
                data for data in re.findall(r"^data: ?(.*?)\r?$", response.text, re.M) if data != "[DONE]"
            ]
            pieces = [at(parsed(data), path) if path else parsed(data) for data in events]
            if texts := [piece for piece in pieces if isinstance(piece, str)]:
                return "".join(texts)
        elif not path and "json" not in kind:
            return response.text
        else:
            with suppress(ValueError):
                data = response.json()
                if isinstance(found := data if isinstance(data, str) else at(data, path or "answer"), str):
                    return found
        raise AgentFailed(
            "setup",
            f"the service's reply has no text at '{path or 'answer'}'; give the path under [agent], "
            f'as in answer = "reply.text". It was: {response.text[:300]}',
        )


def _send(process: Process, messages: Messages, session: str) -> None:
    with suppress(OSError, ValueError):  # a process that has ended is reported when its answer is read
        process.stdin.write(json.dumps({"messages": messages, "session": session}).encode() + b"\n")
        process.stdin.flush()


def _listens(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
