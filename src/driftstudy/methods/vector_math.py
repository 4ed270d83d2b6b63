"""Scalar functions written so that the compiler can vectorise the loops that call them."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload


def decay(x: Any) -> Any:
    """exp(-x) for x >= 0, in the precision of x. In float32 it is 0 beyond x = 20 and within 3e-7 elsewhere."""
    return math.exp(-x)


def smaller(a: Any, b: Any) -> Any:
    """min(a, b) for numbers that are not NaN."""
    return min(a, b)


@overload(decay, strict=False, jit_options={"fastmath": {"contract"}})
def _decay(x: Any) -> Any:
    if x != types.float32:
        return lambda x: math.exp(-x)
    single = np.float32
    # A polynomial for 2^f on [-1/2, 1/2], interpolated at Chebyshev points.
    fit = np.polynomial.Chebyshev.interpolate(np.exp2, 5, domain=[-0.5, 0.5]).convert(kind=np.polynomial.Polynomial)
    c0, c1, c2, c3, c4, c5 = fit.coef.astype(single)

    def polynomial_decay(x: Any) -> Any:
        power = smaller(x, single(21)) * single(-1 / math.log(2))
        whole = np.rint(power)
        f = power - whole
        value = _times_power_of_two(c0 + f * (c1 + f * (c2 + f * (c3 + f * (c4 + f * c5)))), whole)
        return value if x < single(20) else single(0)

    return polynomial_decay


@overload(smaller, strict=False)
def _smaller(a: Any, b: Any) -> Any:
    return lambda a, b: _fast_minimum(a, b)


@intrinsic
def _fast_minimum(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = ("nnan", "nsz")
        return builder.select(builder.fcmp_ordered("<", *arguments, flags=flags), *arguments, flags=flags)

    return a(a, a), generate


@intrinsic
def _times_power_of_two(typing_context: Any, value: Any, exponent: Any) -> Any:
    """Adds to the exponent bits of a float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(32)
        shifted = builder.shl(builder.fptosi(arguments[1], integer), integer(23))
        return builder.bitcast(builder.add(builder.bitcast(arguments[0], integer), shifted), ir.FloatType())

    return types.float32(types.float32, types.float32), generate
