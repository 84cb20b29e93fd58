"""`tl.watch`: traces and caps the calls that an agent makes through its own Anthropic or OpenAI client."""

from typing import Any, TypeVar, cast

from tide_lab.errors import TideError

Client = TypeVar("Client")


def watch(client: Client) -> Client:
    """A copy of an SDK client whose calls are traced and capped in a run, and traced under `tl.record`.

    Anywhere else the copy behaves as the original does.

    Args:
        client: An Anthropic or OpenAI client (also Azure's), sync or async.
    """
    sdk: Any = client
    if hasattr(sdk, "with_middleware"):
        from tide_lab.running.watch.anthropic_client import watched
    elif hasattr(sdk, "responses") and hasattr(sdk, "with_options"):
        from tide_lab.running.watch.openai_client import watched
    else:
        raise TideError(
            f"tl.watch takes an Anthropic or OpenAI client, not {type(client).__name__}; or use tl.model()"
        )
    return cast(Client, watched(sdk))
