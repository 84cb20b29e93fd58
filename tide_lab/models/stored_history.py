"""The length of conversations that the provider keeps, and bills in full although a request sends only what is new."""

from tide_lab.models.interface import Json, Reply

_UNKNOWN_TOKENS = 200_000  # for a conversation that began where we could not see it
_REMEMBERED = 10_000


class StoredHistory:
    def __init__(self) -> None:
        self._tokens: dict[str, int] = {}  # by the id of a reply or a conversation

    def tokens_behind(self, options: Json) -> int:
        key = _continued(options)
        return self._tokens.get(key, _UNKNOWN_TOKENS) if key else 0

    def remember(self, options: Json, reply: Reply) -> None:
        if not reply.usage.input_tokens:
            return
        for key in filter(None, (reply.raw.get("id"), _conversation(options))):
            self._tokens[key] = reply.usage.input_tokens + reply.usage.output_tokens
        if len(self._tokens) > 2 * _REMEMBERED:
            self._tokens = dict(list(self._tokens.items())[-_REMEMBERED:])


def _continued(options: Json) -> str | None:
    thread = options.get("thread") or {}
    return options.get("previous_response_id") or thread.get("previous_message_id") or _conversation(options)


def _conversation(options: Json) -> str | None:
    conversation = options.get("conversation")
    return conversation.get("id") if isinstance(conversation, dict) else conversation
