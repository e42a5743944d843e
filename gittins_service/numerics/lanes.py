"""Short vectors for kernels: a row of `lanes` that stays in registers.

Left to find its own vectors, LLVM moves every value through memory. These are its generic vector
types, so each CPU gets its own widest instructions. `+`, `-` and `*` work lane by lane, on two rows
or a row and a number. solver/bernoulli/cuda/warp.py has the sweep's operations for a GPU.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

ROW_BYTES = 256  # four AVX-512 registers, or eight of AVX2

_POSITION = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{count} lanes of {dtype}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


def _address(context: Any, builder: Any, array_type: Any, arguments: Any, lanes: _Lanes) -> Any:
    data = context.make_array(array_type)(context, builder, arguments[0]).data
    rows = builder.bitcast(data, context.get_value_type(lanes).as_pointer())
    return builder.gep(rows, [arguments[1]])


def _loader(row_bytes: int) -> Any:
    def load(typing: Any, array: Any, row: Any) -> Any:
        lanes = _Lanes(array.dtype, 8 * row_bytes // array.dtype.bitwidth)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, array, arguments, lanes), align=4)

        return lanes(array, types.intp), generate

    return intrinsic(load)


def _load_four(typing: Any, array: Any, start: Any) -> Any:
    stored, wide = _Lanes(array.dtype, 4), _Lanes(types.double, 4)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer = context.get_value_type(stored).as_pointer()
        four = builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer), align=4)
        return builder.fpext(four, context.get_value_type(wide))

    return wide(array, types.intp), generate


def _store(typing: Any, array: Any, row: Any, lanes: _Lanes) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments, lanes), align=4)

    return types.none(array, types.intp, lanes), generate


def _lane(typing: Any, lanes: _Lanes, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.extract_element(*arguments), lanes.dtype, types.double)

    return types.double(lanes, types.intp), generate


def _prefetch(typing: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments, _Lanes(types.double, 2))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[_POSITION] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, *map(_POSITION, (1, 3, 1))])  # to write, soon, as data

    return types.none(array, types.intp), generate


def _keep_rolled(typing: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
        builder.call(nothing, [], attrs=["convergent"])

    return types.none(), generate


def _width(typing: Any, lanes: _Lanes) -> Any:
    return types.intp(lanes), lambda context, *_: context.get_constant(types.intp, lanes.count)


def _spread(context: Any, builder: Any, value: Any, value_type: Any, lanes: _Lanes) -> Any:
    if isinstance(value_type, _Lanes):
        return value
    number = context.cast(builder, value, value_type, lanes.dtype)
    blank = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(blank, number, _POSITION(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_POSITION, lanes.count)(None))


def _on_two(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    def operation(typing: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, _Lanes) else right

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

        return (result or lanes)(left, right), generate

    return intrinsic(operation)


def _add_operator(function: Callable[[Any, Any], Any], instruction: str) -> None:
    operation = _on_two(
        lambda builder, *two: getattr(builder, instruction)(*two, flags=["contract"])
    )

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(left, _Lanes) or isinstance(right, _Lanes):
            return lambda left, right: operation(left, right)
        return None

    overload(function)(choose)


def _picking(comparison: str) -> Any:
    return _on_two(
        lambda builder, *two: builder.select(builder.fcmp_ordered(comparison, *two), *two)
    )


def _shifted(builder: Any, lanes: Any, following: Any) -> Any:
    count = lanes.type.count
    return builder.shuffle_vector(
        lanes, following, ir.VectorType(_POSITION, count)([*range(1, count + 1)])
    )


def _count_up(typing: Any, lanes: _Lanes) -> Any:
    return lanes(lanes), lambda context, *_: context.get_value_type(lanes)([*range(lanes.count)])


def _if_above(typing: Any, lanes: _Lanes, limit: Any, above: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        left, right, *choices = (_spread(context, builder, *pair, lanes) for pair in pairs)
        return builder.select(builder.fcmp_ordered(">", left, right), *choices)

    return lanes(lanes, limit, above, otherwise), generate


def _count_above(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(left.type.count))
    return builder.zext(builder.ctpop(bits), ir.IntType(64))


_add_operator(operator.add, "fadd")
_add_operator(operator.sub, "fsub")
_add_operator(operator.mul, "fmul")

load, store = _loader(ROW_BYTES), intrinsic(_store)  # (array, row), and (array, row, lanes)
load_pair, store_pair = _loader(16), store  # the same for rows of two float64
load_eight, store_eight = _loader(64), store  # and of eight
load_four = intrinsic(_load_four)  # (array, start): four items in a row, as float64
prefetch_pair = intrinsic(_prefetch)  # (array, row): start fetching it from memory
lane = intrinsic(_lane)  # (lanes, position), as a float64
width = intrinsic(_width)
like = _on_two(lambda builder, lanes, number: number)  # a number in every lane, rounded to fit
least, most = _picking("<"), _picking(">")
count_above = _on_two(_count_above, types.intp)
count_up = intrinsic(_count_up)  # 0, 1, 2, ... in lanes like these
shifted = _on_two(_shifted)  # each lane's next, and the first of the following lanes at the end
if_above = intrinsic(_if_above)  # (lanes, limit, above, otherwise), lane by lane
# Call it in a short loop. LLVM would unroll that, and each copy's exit is a branch to mispredict.
keep_rolled = intrinsic(_keep_rolled)
