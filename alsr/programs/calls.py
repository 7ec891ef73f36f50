"""Two ways of calling kernels that Numba lacks."""

from collections.abc import Sequence
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

from alsr.programs.jit import Kernel, emit_call


def jump_table(functions: Sequence[Kernel]) -> Kernel:
    """A kernel `call(index, arguments)` that gives `functions[index](*arguments)`, a boolean."""

    def call(typing: Any, index: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = cgutils.alloca_once_value(builder, cgutils.false_bit)
            operands = cgutils.unpack_tuple(builder, values[1])
            done = builder.append_basic_block()
            table = builder.switch(values[0], done)
            for number, function in enumerate(functions):
                case = builder.append_basic_block()
                table.add_case(number, case)
                builder.position_at_end(case)
                builder.store(
                    emit_call(context, builder, function, arguments, operands, True), result
                )
                builder.branch(done)
            builder.position_at_end(done)
            return builder.load(result)

        return types.boolean(types.int64, arguments), generate

    return intrinsic(call)


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        super().__init__(f"reference({target.instance_class.__name__})")
        self.target = target

    @property
    def key(self) -> Any:
        return self.target


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


def _seen_through_reference(field: Any) -> Any:
    return _Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@infer_getattr
class _ReferenceFields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:
        return _seen_through_reference(kind.target[kind.target.fields.index(name)])


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    index = kind.target.fields.index(name)
    field = cgutils.gep_inbounds(builder, pointer, 0, index)
    return field if isinstance(kind.target[index], types.BaseNamedTuple) else builder.load(field)


@intrinsic
def by_reference(typing: Any, named_tuple: Any) -> Any:
    """The same fields behind one pointer, valid until the caller returns.

    Numba passes a tuple word by word, which for many arrays is slow to run and to compile.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return _Reference(named_tuple)(named_tuple), generate
