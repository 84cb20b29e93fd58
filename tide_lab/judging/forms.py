"""The JSON that a judge replies with. The reasoning comes first in each, so that the verdict follows from it."""

import re
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

_FENCED = re.compile(r"\A```(?:json)?(.*)```\Z", re.DOTALL)


class Form(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class PassOrFail(Form):
    critique: str
    verdict: Literal["pass", "fail"]

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"


class YesOrNo(Form):
    critique: str
    answer: Literal["yes", "no"]

    @property
    def passed(self) -> bool:
        return self.answer == "yes"


class OnScale(Form):
    critique: str
    level: int


class WithEvidence(Form):
    evidence: str
    critique: str
    answer: Literal["yes", "no"]

    @property
    def passed(self) -> bool:
        """As in a label for any question but the overall one, a yes is stored as a fail."""
        return self.answer == "no"


ReplyForm = PassOrFail | YesOrNo | OnScale | WithEvidence
F = TypeVar("F", bound=Form)


def read_form(form: type[F], text: str) -> F | None:
    """None where the text does not fit. Some servers put the model's thinking first, in <think> tags."""
    for part in (text, text.partition("</think>")[2]):
        try:
            return form.model_validate_json(_FENCED.sub(r"\1", part.strip()))
        except ValidationError:
            continue
    return None
