"""A watched client's call under `tl.record`: it is recorded as it passes, and never delayed, changed or failed."""

import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

from tide_lab.models import prices, wire
from tide_lab.models.failures import FailedAttempt
from tide_lab.models.interface import Json
from tide_lab.models.meter import record_reply
from tide_lab.records.base import utc_now
from tide_lab.records.trace import ModelCall
from tide_lab.running.recorder import Recorder

# An agent may stop reading at any of these, so the reply is recorded then and not when the stream closes.
_LAST_EVENTS = re.compile(
    rb'message_stop|\[DONE\]|"finish_reason": ?"|response\.(?:completed|incomplete|failed)'
)


class ObservedCall:
    def __init__(self, recorder: Recorder, protocol: wire.WireProtocol, body: Json) -> None:
        self._protocol, self._began = protocol, time.monotonic()
        self._call = ModelCall(started=utc_now(), error="no reply came")
        self._chunks: list[bytes] = []
        self._ending = False
        with suppress(Exception):
            self._call.model = f"{protocol.PROVIDER}:{body['model']}"
            recorder.model_call_begins(self._call, vars(protocol.read_request(body)))

    def follow(self, response: Any) -> None:
        """Takes the HTTP response. If its body has not arrived yet, that is copied as the SDK reads it."""
        with suppress(Exception):
            if not response.is_success:
                self._call.error = f"HTTP {response.status_code}"
            if hasattr(response, "_content"):
                self._record(response, response.content)
            else:
                self._tee(response)

    def _tee(self, response: Any) -> None:
        read, read_async = response.iter_bytes, response.aiter_bytes

        def chunks(*args: Any, **kwargs: Any) -> Iterator[bytes]:
            yield from (self._keep(response, chunk) for chunk in read(*args, **kwargs))
            self._record(response, b"".join(self._chunks))

        async def chunks_async(*args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
            async for chunk in read_async(*args, **kwargs):
                yield self._keep(response, chunk)
            self._record(response, b"".join(self._chunks))

        response.iter_bytes, response.aiter_bytes = chunks, chunks_async

    def _keep(self, response: Any, chunk: bytes) -> bytes:
        self._chunks.append(chunk)
        self._ending = self._ending or bool(_LAST_EVENTS.search(b"".join(self._chunks[-2:])))
        if self._ending:
            self._record(response, b"".join(self._chunks))
        return chunk

    def _record(self, response: Any, content: bytes) -> None:
        """An error's text is not kept, since it may quote the request."""
        with suppress(Exception):
            if not response.is_success:
                failed = FailedAttempt.from_response(response.status_code, content.decode(), {})
                if response.status_code == 400 and failed.cause == "setup":
                    self._call.error = "HTTP 400, about the key, the account or the model"
                return
            reply = wire.read_content(self._protocol, content)
            record_reply(self._call, reply, time.monotonic() - self._began)
            self._call.error = None
            if reply.usage.input_tokens:  # a Chat Completions stream has no counts unless it asked for them
                self._call.cost_usd = prices.cost(self._call.model, reply.usage, None, reply.billing)
