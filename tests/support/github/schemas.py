"""GitHub's own descriptions of its API, which `make github` installs with the real `gh`."""

import json
import os
import re
from functools import cache
from pathlib import Path

import pytest

INTEROP = (Path(__file__).parents[3] / ".interop").resolve()
GH = INTEROP / "gh/bin/gh"
needs_gh = pytest.mark.skipif(
    not (GH.exists() and (INTEROP / "github/.done").exists())
    and not os.environ.get("NEXUS_TUI_REQUIRE_INTEROP"),
    reason="gh and GitHub's schemas are not installed; run `make github`",
)
_EMPTY = {"string": "", "integer": 1, "number": 1, "boolean": False, "array": []}


@cache
def _rest():
    return json.loads((INTEROP / "github/api.github.com.json").read_bytes())


@cache
def graphql_schema():
    import graphql

    document = json.loads((INTEROP / "github/schema.json").read_bytes())
    return graphql.build_client_schema(document.get("data", document), assume_valid=True)


def _resolved(node):
    while "$ref" in node:
        *_, section, name = node["$ref"].split("/")
        node = _rest()["components"][section][name]
    return node


@cache
def _validator():
    """OpenAPI 3.0 is JSON Schema's fourth draft, plus `nullable`."""
    from jsonschema import Draft4Validator, validators

    def or_null(rule):
        def check(validator, value, instance, schema):
            if not (instance is None and schema.get("nullable")):
                yield from rule(validator, value, instance, schema)

        return check

    def follow(validator, ref, instance, schema):
        return validator.descend(instance, _resolved(schema))

    rules = {
        name: or_null(Draft4Validator.VALIDATORS[name])
        for name in ("type", "enum", "allOf", "anyOf", "oneOf")
    }
    return validators.extend(Draft4Validator, {**rules, "$ref": follow})


def _completed(schema, given):
    """`given`, with the least that the schema also requires. A field that it doesn't know is a mistake."""
    schema = _resolved(schema)
    if given is None:
        if schema.get("nullable"):
            return None
        if "enum" in schema:
            return schema["enum"][0]
        if schema.get("type") in _EMPTY:
            return _EMPTY[schema["type"]]
        given = {}
    if isinstance(given, list):
        return [_completed(schema["items"], each) for each in given]
    if not isinstance(given, dict):
        return given
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        return _completed(next(each for each in choices if "properties" in _resolved(each)), given)
    fields = schema.get("properties", {})
    assert given.keys() <= fields.keys(), f"GitHub has no field {given.keys() - fields.keys()}"
    return {name: _completed(fields[name], given.get(name)) for name in {*schema.get("required", ()), *given}}


class Operation:
    def __init__(self, method, template):
        self._spec = _rest()["paths"][template][method.lower()]

    def check_request(self, query, body):
        known = {each["name"]: each for each in map(_resolved, self._spec.get("parameters", ()))}
        for name, value in query.items():
            schema = _resolved(known[name]["schema"])
            _validator()(schema).validate(int(value) if schema.get("type") == "integer" else value)
        if body is not None:
            schema = self._spec["requestBody"]["content"]["application/json"]["schema"]
            _validator()(schema).validate(body)
            _completed(schema, body)

    def reply(self, status, given):
        """The whole of a reply of which `given` is the part that matters."""
        content = _resolved(self._spec["responses"][str(status)]).get("content")
        if not content:
            return given
        schema = content["application/json"]["schema"]
        _validator()(schema).validate(whole := _completed(schema, given))
        return whole


def match(template, path):
    """The values of the template's `{names}` in `path`, or None."""
    found = re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", template), path)
    return found and found.groups()
