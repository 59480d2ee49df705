"""What a tool is, and how its parameters are checked."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.base.validation import explain, whole
from nexus_tui.core.base.values import immutable
from nexus_tui.core.workspace import Workspace

Result = dict[str, Any]
Effect = Literal["reads", "adds", "overwrites"]


Integer = Annotated[int, BeforeValidator(whole)]


class Failed(Error):
    """A failure whose result has a shape of its own."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


class Params(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)
    null_means_absent: ClassVar[bool] = True
    """Many clients send null for a parameter that they leave out."""


P = TypeVar("P", bound=Params)
Handler = Callable[[Workspace, P], Result]


@immutable
class Tool(Generic[P]):
    name: str
    effect: Effect
    params: type[P]
    handler: Handler[P]
    description: str
    failure: Callable[[Error], Result] = lambda error: {"error": str(error)}
    slow: Callable[[dict[str, Any]], bool] = lambda _: False
    """With these arguments it waits for a model, so other calls must be able to overtake it."""
    plain: bool = False
    """Over MCP it has no hints and no structured content, and a failure is a bare sentence."""

    def schema(self) -> dict[str, Any]:
        """The parameters as JSON Schema, in the plain subset that every model provider accepts."""
        full = self.params.model_json_schema()
        return _plain(full, full.get("$defs", {}))

    @property
    def _fields(self) -> dict[str, FieldInfo]:
        return {field.alias or name: field for name, field in self.params.model_fields.items()}

    def run(self, workspace: Workspace, arguments: dict[str, Any]) -> Result:
        fields = self._fields
        given = {
            name: value
            for name, value in arguments.items()
            if value is not None
            or name not in fields
            or fields[name].is_required()
            or not self.params.null_means_absent
        }
        try:
            params = self.params.model_validate(given)
        except ValidationError as error:
            raise InvalidInput(f"Invalid parameters for {self.name}: {explain(error, fields)}") from error
        return self.handler(workspace, params)


class Tools(list[Tool[Any]]):
    def add(
        self, name: str, effect: Effect, like: object = None, **more: Any
    ) -> Callable[[Handler[P]], Handler[P]]:
        """Declares a function as a tool. Its annotation gives the parameters, and agents read its docstring.

        One that is `like` another function takes that one's docstring.
        """

        def declare(handler: Handler[P]) -> Handler[P]:
            *_, params, _ = get_type_hints(handler).values()
            self.append(
                Tool(
                    name, effect, params, handler, " ".join(((like or handler).__doc__ or "").split()), **more
                )
            )
            return handler

        return declare


def _plain(model: Result, definitions: Result) -> Result:
    """A model's schema without references, titles or choices between a type and null."""
    properties = {}
    for name, field in model.get("properties", {}).items():
        shapes = [shape for shape in field.pop("anyOf", []) if shape != {"type": "null"}]
        merged = {**(shapes[0] if shapes else {}), **field}
        if reference := merged.pop("$ref", None):
            merged = _plain(definitions[reference.rpartition("/")[2]], definitions) | merged
        properties[name] = {
            key: value for key, value in merged.items() if key != "title" and value is not None
        }
    kept = {key: value for key, value in model.items() if key in ("required", "additionalProperties")}
    return {"type": "object", "properties": properties, **kept}
