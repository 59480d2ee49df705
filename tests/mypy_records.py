"""A mypy plugin that checks `**changes` against the fields of the record that they change.

Python's types cannot say "the keyword arguments of this class, all optional". Without the plugin,
`task.but(phase="reveiw")` would pass the type check.
"""

from functools import partial

from mypy.nodes import ARG_NAMED, ARG_NAMED_OPT, ARG_STAR2
from mypy.plugin import Plugin
from mypy.typeops import type_object_type
from mypy.types import FunctionLike, Instance, TypeType, TypeVarType, get_proper_type

WORK = "nexus_tui.core.work"
RECORD = f"{WORK}.store.records.Record"
# Where each function finds its record: the position of an argument, or the name of a class.
TAKERS = {
    f"{WORK}.store.transaction.Transaction.add": 0,
    f"{WORK}.store.transaction.Transaction.revise": 0,
    f"{WORK}.tasks.runs.move": 1,
    f"{WORK}.tasks.results.move": 1,
    f"{WORK}.tasks.runs.finish": f"{WORK}.store.models.Receipt",
}
FILLED_IN_BY_ADD = ("id", "created_at", "updated_at")


class RecordsPlugin(Plugin):
    def get_method_signature_hook(self, fullname):
        if fullname.endswith(".but"):
            return lambda context: with_fields(context.default_signature, record_class(context.type))
        return self.get_function_signature_hook(fullname)

    def get_function_signature_hook(self, fullname):
        return partial(self.signature, fullname) if fullname in TAKERS else None

    def signature(self, fullname, context):
        place = TAKERS[fullname]
        if isinstance(place, str):
            record = self.lookup_fully_qualified(place).node
        else:
            given = context.args[place]
            record = record_class(context.api.get_expression_type(given[0])) if given else None
        return with_fields(context.default_signature, record, new=fullname.endswith(".add"))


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
    """The signature with the record's fields in place of its `**` argument. A `new` record needs them all."""
    if record is None or signature.arg_kinds[-1:] != [ARG_STAR2]:
        return signature
    made = type_object_type(record)
    names, kinds, types = signature.arg_names[:-1], signature.arg_kinds[:-1], signature.arg_types[:-1]
    for name, kind, field_type in zip(made.arg_names, made.arg_kinds, made.arg_types, strict=True):
        if name not in names:
            required = new and kind.is_required() and name not in FILLED_IN_BY_ADD
            names.append(name)
            kinds.append(ARG_NAMED if required else ARG_NAMED_OPT)
            types.append(field_type)
    return signature.copy_modified(arg_names=names, arg_kinds=kinds, arg_types=types)


def plugin(version):
    return RecordsPlugin
