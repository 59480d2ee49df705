"""A mypy plugin for three mistakes that Python's types cannot express.

- `task.but(phase="reveiw")`: the keywords must be the record's fields.
- `tx.all(Run, task=…)`: the keywords must be the columns of the record's table.
- `run.status in ("failed", "canceled")`: each of the words must be a possible value.
"""

import pkgutil
import sqlite3
from contextlib import closing, suppress
from functools import cache, partial

from mypy.nodes import ARG_NAMED, ARG_NAMED_OPT, ARG_STAR2, ComparisonExpr, StrExpr, TupleExpr
from mypy.plugin import Plugin
from mypy.typeops import try_getting_str_literals_from_type, type_object_type
from mypy.types import (
    AnyType,
    FunctionLike,
    Instance,
    NoneType,
    TypeOfAny,
    TypeType,
    TypeVarType,
    UnionType,
    get_proper_type,
)

WORK = "nexus_tui.core.work"
RECORD = f"{WORK}.store.records.Record"
# These take no record as an argument. In any other function, `**changes` goes with the first record among them.
RECORD_OF = {"**receipt": f"{WORK}.store.models.Receipt", "**changes": f"{WORK}.store.results.Result"}
FILLED_IN_BY_ADD = ("id", "created_at", "updated_at")


class RecordsPlugin(Plugin):
    def get_method_signature_hook(self, fullname):
        if fullname.endswith(".but"):
            return lambda context: with_fields(context.default_signature, record_class(context.type))
        return self.get_function_signature_hook(fullname)

    def get_function_signature_hook(self, fullname):
        return partial(self.signature, fullname) if fullname.startswith(WORK) else None

    def get_method_hook(self, fullname):
        return check_words if fullname == "builtins.tuple.__contains__" else None

    def signature(self, fullname, context):
        signature = context.default_signature
        keywords = f"**{signature.arg_names[-1]}" if signature.arg_kinds[-1:] == [ARG_STAR2] else None
        if keywords not in ("**fields", "**equal", *RECORD_OF):
            return signature
        given = (context.api.get_expression_type(each[0]) for each in context.args[:2] if each)
        record = None if keywords == "**receipt" else next(filter(None, map(record_class, given)), None)
        if record is None and keywords in RECORD_OF:
            record = self.lookup_fully_qualified(RECORD_OF[keywords]).node
        if keywords == "**equal":
            return with_columns(signature, record)
        return with_fields(signature, record, new=keywords == "**fields")


def record_class(found):
    """The class of a record, given the type of the record or of the class itself."""
    found = get_proper_type(found)
    if isinstance(found, TypeVarType):
        return record_class(found.upper_bound)
    if isinstance(found, TypeType):
        return record_class(found.item)
    if isinstance(found, FunctionLike) and found.is_type_obj():
        found = Instance(found.type_object(), [])
    return found.type if isinstance(found, Instance) and found.type.has_base(RECORD) else None


def with_fields(signature, record, new=False):
    """A `new` record needs all the fields that have no default."""
    if record is None or signature.arg_kinds[-1:] != [ARG_STAR2]:
        return signature
    made = type_object_type(record)
    fields = zip(made.arg_names, made.arg_kinds, made.arg_types, strict=True)
    return with_keywords(
        signature,
        [
            (name, new and kind.is_required() and name not in FILLED_IN_BY_ADD, type_)
            for name, kind, type_ in fields
        ],
    )


def with_columns(signature, record):
    """A column that holds one of a few words takes only those."""
    columns = record and columns_of(record.fullname)
    if not columns:
        return signature
    made = type_object_type(record)
    fields = zip(made.arg_names, made.arg_types, strict=True)
    worded = {name: UnionType([type_, NoneType()]) for name, type_ in fields if words_of(type_)}
    return with_keywords(
        signature, [(name, False, worded.get(name, AnyType(TypeOfAny.explicit))) for name in columns]
    )


def with_keywords(signature, keywords):
    """The signature with these in place of its `**` argument."""
    names, kinds, types = signature.arg_names[:-1], signature.arg_kinds[:-1], signature.arg_types[:-1]
    for name, required, type_ in keywords:
        if name not in names:
            names.append(name)
            kinds.append(ARG_NAMED if required else ARG_NAMED_OPT)
            types.append(type_)
    return signature.copy_modified(arg_names=names, arg_kinds=kinds, arg_types=types)


@cache
def columns_of(fullname):
    """Asks SQLite. Code that cannot even be imported gets mypy's own report instead."""
    with suppress(ImportError, NameError, AttributeError), closing(sqlite3.connect(":memory:")) as connection:
        for migration in pkgutil.resolve_name(f"{WORK}.store.schema.MIGRATIONS"):
            for statement in migration:
                connection.execute(statement)
        table = pkgutil.resolve_name(fullname).table
        return [name for (name,) in connection.execute("SELECT name FROM pragma_table_xinfo(?)", (table,))]
    return None


def words_of(found):
    """The strings that a value of this type can be, or None if it can be any."""
    found = get_proper_type(found)
    if isinstance(found, UnionType):
        found = UnionType([each for each in found.items if not isinstance(get_proper_type(each), NoneType)])
    return try_getting_str_literals_from_type(found)


def check_words(context):
    comparison = context.context
    if isinstance(comparison, ComparisonExpr) and isinstance(listed := comparison.operands[-1], TupleExpr):
        possible = words_of(context.arg_types[0][0])
        for word in (each.value for each in listed.items if isinstance(each, StrExpr)):
            if possible and word not in possible:
                # mypy drops the errors of `__contains__`, to try `__iter__` next.
                dropping = next(context.api.msg.errors.get_watchers())
                dropping.__exit__(None, None, None)
                context.api.fail(f"{word!r} is not among the values of the left operand", comparison)
                dropping.__enter__()
    return context.default_return_type


def plugin(version):
    return RecordsPlugin
