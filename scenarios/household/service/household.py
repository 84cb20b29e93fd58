"""A world, its people and the attempts at it."""

import hashlib
import secrets
import threading
from collections.abc import Sequence
from pathlib import Path

from . import commands
from .apps.context import Context
from .attempt import Attempt
from .cache import ReplyCache
from .output import Output, ServiceError
from .replies import Replier
from .voice import Speaker
from .world import World

LOG_FORMAT = 1
SHORTEST_TOKEN = 16


class Household:
    def __init__(
        self,
        world: Path,
        state: Path | None = None,
        *,
        voice: Speaker | None = None,
        judge: Speaker | None = None,
    ) -> None:
        """`state` is the folder for logs and saved replies; without one, nothing is written."""
        self.world = World(world)
        self.state = Path(state) if state else None
        saved = ReplyCache(self.state and self.state / "replies.jsonl")
        self._replier = Replier(self.world.owner, saved, voice, judge)
        self._attempts: dict[str, Attempt] = {}
        self._lock = threading.RLock()

    def start(self, label: str = "", token: str | None = None) -> tuple[str, Attempt]:
        """A new attempt and its token. A token that was given before carries on its attempt."""
        token = secrets.token_hex(24) if token is None else token
        if len(token) < SHORTEST_TOKEN:
            raise ServiceError(f"that token could be guessed; use one of {SHORTEST_TOKEN} characters or more")
        with self._lock:
            attempt = self.find(token) or self._open(token)
            if attempt.log and attempt.log[0].get("world") != self.world.id:
                raise ServiceError(f"{attempt.path} is an attempt at another world; use another token")
            with attempt.command():
                if not attempt.log:
                    attempt.note("start", format=LOG_FORMAT, attempt=attempt.name, label=label)
            self._attempts[attempt.name] = attempt
        return token, attempt

    def find(self, token: str) -> Attempt | None:
        with self._lock:
            if _name(token) not in self._attempts:
                attempt = self._open(token)
                if not attempt.log or attempt.log[0].get("world") != self.world.id:
                    return None
                self._attempts[attempt.name] = attempt
            return self._attempts[_name(token)]

    def run(self, attempt: Attempt, command: str | Sequence[str]) -> Output:
        """Plays one `laptop` command on the calling thread. If a model fails, so does this, and no time passes."""
        try:
            with attempt.command():
                return commands.run(Context(self.world, attempt, self._replier), command)
        except Exception as error:
            with attempt.command():  # so that a grader can tell an outage from a question never asked
                argv = [command] if isinstance(command, str) else list(command)
                attempt.note("fault", argv=argv, error=type(error).__name__)
            raise

    def operator_token(self) -> str:
        """Lets a harness start attempts over HTTP. It is kept with the state, and never given to an agent."""
        if self.state is None:
            return secrets.token_hex(24)
        path = self.state / "operator-token"
        if not path.exists() or len(path.read_text().strip()) < SHORTEST_TOKEN:
            self.state.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_text(secrets.token_hex(24))
        return path.read_text().strip()

    def _open(self, token: str) -> Attempt:
        path = self.state and self.state / "attempts" / f"{_name(token)}.jsonl"
        return Attempt(_name(token), self.world.id, self.world.start, path)


def _name(token: str) -> str:
    """Tokens are never stored, so a log can be shared without opening its attempt."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()[:24]
