"""`anthropic:MODEL`, through the official SDK."""

from collections.abc import Iterator
from contextlib import contextmanager

import anthropic
import httpx2

from tide_lab.models import wire
from tide_lab.models.config import ModelConfig
from tide_lab.models.endpoints import api_key
from tide_lab.models.failures import FailedAttempt
from tide_lab.models.interface import Reply, Request
from tide_lab.models.wire import anthropic_messages


@contextmanager
def as_failed_attempt() -> Iterator[None]:
    """Turns the SDK's errors into the meter's."""
    try:
        yield
    except anthropic.APIStatusError as error:
        response = error.response
        raise FailedAttempt.from_response(response.status_code, response.text, response.headers) from None
    except (anthropic.APIConnectionError, httpx2.TransportError) as error:
        raise FailedAttempt.from_connection(error) from None
    except (TypeError, anthropic.CredentialsError) as error:
        if isinstance(error, TypeError) and "authentication method" not in str(error):
            raise
        raise FailedAttempt("setup", "there is no key; set ANTHROPIC_API_KEY") from None


class AnthropicProvider:
    def __init__(self, model: str, config: ModelConfig, seconds: float) -> None:
        self._model = model
        key = (
            api_key("anthropic", config) if config.api_key_env or config.base_url else None
        )  # or the SDK finds one
        with as_failed_attempt():
            self.client = anthropic.Anthropic(
                api_key=key, base_url=config.base_url, timeout=seconds, max_retries=0, open_telemetry=False
            )

    def send(self, request: Request) -> Reply:
        body = anthropic_messages.write_request(request, self._model)
        required = {key: body.pop(key) for key in ("model", "messages", "max_tokens")}
        headers = {"anthropic-beta": ",".join(body.pop("betas"))} if "betas" in body else None
        with as_failed_attempt():
            create = self.client.messages.with_raw_response.create
            response = create(**required, extra_body=body, extra_headers=headers).http_response
            response.read()
        return wire.read_response(anthropic_messages, response)
