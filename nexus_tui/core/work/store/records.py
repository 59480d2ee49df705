"""What every stored value and every request shares: it is immutable, checked, and spelt in camelCase as JSON."""

import json
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.validation import explain, whole
from nexus_tui.core.base.values import immutable

T = TypeVar("T")

_LAST_MOMENT = 253_370_000_000_000


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it cannot be empty")
    return text.strip()


def _plain(value: Raw) -> Raw:
    plain: Raw = json.loads(json.dumps(value, allow_nan=False))
    return plain


Text = Annotated[str, AfterValidator(_filled)]
Texts = tuple[Text, ...]
Whole = Annotated[int, Field(strict=True, ge=-(2**53), le=2**53), BeforeValidator(whole)]
Moment = Annotated[int, Field(strict=True, ge=0, le=_LAST_MOMENT), BeforeValidator(whole)]
"""Milliseconds since the epoch."""
Flag = Annotated[bool, Field(strict=True)]
Json = Annotated[Raw, AfterValidator(_plain), Field(default_factory=dict)]
"""A JSON object with any keys."""


def refuse_seconds(moment: int, now: int) -> int:
    """A time in seconds would be read as a day in 1970, and whatever waits for it would start at once."""
    if abs(moment * 1000 - now) < now // 5:
        raise InvalidInput(f"{moment} looks like seconds. Times are milliseconds since the epoch")
    return moment


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, raw: Raw) -> Self:
        """A null stands for a field that was left out."""
        names = [field.alias or name for name, field in cls.model_fields.items()]
        try:
            return cls.model_validate({k: v for k, v in raw.items() if v is not None or k not in names})
        except ValidationError as error:
            raise InvalidInput(explain(error, names)) from error

    def document(self) -> Raw:
        return self.model_dump(exclude_none=True)

    def only(self, kind: "type[Record]") -> dict[str, Any]:
        """The fields that it shares with `kind`, ready to make one of those."""
        return {name: getattr(self, name) for name in kind.model_fields}

    def patched(self, kind: "type[Record]", changes: Raw) -> dict[str, Any]:
        """The fields that it shares with `kind`, after `changes`. A null clears one that can be empty."""
        # Many clients send null for what they leave out, so a null must not reset a field such as `enabled`.
        defaulted = {
            field.alias
            for field in kind.model_fields.values()
            if not field.is_required() and field.get_default(call_default_factory=True)
        }
        changes = {key: value for key, value in changes.items() if value is not None or key not in defaulted}
        return dict(kind.parse(self.model_dump(include=set(kind.model_fields), exclude_none=True) | changes))

    def but(self, **changes: Any) -> Self:
        """A copy with other values. mypy checks them against the fields, through `tests/mypy_records.py`."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}")
        return self.model_copy(update=changes)


class Stored(Record):
    """One row of `table`."""

    table: ClassVar[str]
    noun: ClassVar[str]
    prefix: ClassVar[str]
    """Its ids are this and a number."""

    id: str
    created_at: int

    @property
    def ref(self) -> str:
        return f"{self.noun}:{self.id}"


class Versioned(Stored):
    version: int = 1
    updated_at: int


class Paging(Record):
    limit: Annotated[Whole, Field(ge=1)] = 50
    offset: Annotated[Whole, Field(ge=0)] = 0


@immutable
class Listing(Generic[T]):
    """One page of results, and how many there are on all pages."""

    items: list[T]
    total: int
