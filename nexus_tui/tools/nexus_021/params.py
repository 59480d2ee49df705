"""How nexus-core 0.21 reads parameters. Its skills rely on this leniency."""

from contextlib import suppress
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from nexus_tui.core.base.validation import whole
from nexus_tui.tools.tool import Params


def _number(value: Any) -> Any:
    with suppress(TypeError, ValueError, OverflowError):
        return whole(float(value))
    return value


Positive = Annotated[int, Field(ge=1), BeforeValidator(_number)]
"""It may also come as text, such as "2"."""


class LenientParams(Params):
    """Unknown parameters are dropped, but null is refused unless `takes_null` is set."""

    model_config = ConfigDict(extra="ignore")
    null_means_absent = False
    takes_null: ClassVar[bool] = False

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_null(cls, value: Any) -> Any:
        if value is None and not cls.takes_null:
            raise ValueError("Leave it out instead of passing null")
        return value
