"""`openai:MODEL`, on OpenAI, Azure or any compatible server, through Responses or Chat Completions."""

import re

import httpx2
import openai

from tide_lab.models import endpoints, wire
from tide_lab.models.config import ModelConfig
from tide_lab.models.failures import FailedAttempt
from tide_lab.models.interface import Reply, Request
from tide_lab.models.wire import openai_chat, openai_responses

# From GPT-5.6 on, tools are refused on Chat Completions. The pro and codex models were never on it.
_NEEDS_RESPONSES = re.compile(r"gpt-(5\.([6-9]|\d\d)|[6-9])|(gpt-|o\d).*-(pro|codex)")
_ONLY_IN_CHAT = {
    "n",
    "stop",
    "seed",
    "logprobs",
    "logit_bias",
    "response_format",
    "frequency_penalty",
    "presence_penalty",
}


class OpenAIProvider:
    def __init__(self, model: str, config: ModelConfig, seconds: float) -> None:
        self._client = openai.OpenAI(
            api_key=endpoints.api_key("openai", config),
            base_url=endpoints.base_url("openai", config),
            timeout=seconds,
            max_retries=0,
        )
        self._model, self._named_api = model, config.api
        self._api: str = config.api or ("responses" if _NEEDS_RESPONSES.match(model) else "chat")
        hosted = self._client.base_url.host.endswith(
            ("openai.com", "openai.azure.com", "cognitiveservices.azure.com")
        )
        self._limit = "max_completion_tokens" if hosted else openai_chat.limit_field(model)

    def send(self, request: Request) -> Reply:
        """A deployment's name need not say which model it is, so a refusal that names the remedy is followed."""
        chat_options = _ONLY_IN_CHAT & request.options.keys() and not (request.tools or self._named_api)
        api, limit = "chat" if chat_options else self._api, self._limit
        tried = set()
        while True:
            tried.add((api, limit))
            response = self._post(api, limit, request)
            refusal = response.text if response.status_code in (400, 404, 422) else ""
            if not self._named_api and api == "chat" and "v1/responses" in refusal:
                other = "responses", limit
            elif not self._named_api and api == "responses" and response.status_code in (404, 405):
                other = "chat", limit
            elif api == "chat" and "max_completion_tokens" in refusal:
                other = api, "max_tokens" if limit != "max_tokens" else "max_completion_tokens"
            else:
                other = api, limit
            if other in tried:
                break
            api, limit = other
        if response.is_success and len(tried) > 1:
            self._api, self._limit = api, limit
        return wire.read_response(openai_responses if api == "responses" else openai_chat, response)

    def _post(self, api: str, limit: str, request: Request) -> httpx2.Response:
        protocol: wire.WireProtocol = openai_responses if api == "responses" else openai_chat
        body = protocol.write_request(request, self._model)
        if api == "chat":
            body[limit] = body.pop(openai_chat.limit_field(self._model))
        try:
            return self._client.post(protocol.PATH, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            raise FailedAttempt.from_connection(error) from None
