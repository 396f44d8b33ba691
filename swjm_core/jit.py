"""How kernels are compiled: once per install, without the interpreter lock, and never stale."""

import hashlib
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numba
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic

from swjm_core.arrays import Floats


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    # numba checks only a function's own file, so a cached caller would keep an old copy of a callee from another.
    # The cache file is named after __qualname__: a digest of this file and of the imported kernels' names (which
    # end in their own digests) makes a change anywhere below a kernel reach it.
    tables = (value.values() for value in function.__globals__.values() if isinstance(value, dict))
    imported = sorted(
        value.py_func.__qualname__
        for value in chain(function.__globals__.values(), *tables)  # a kernel may also be looked up in a table
        if isinstance(value, Dispatcher) and value.py_func.__module__ != function.__module__
    )
    source = Path(function.__code__.co_filename).read_bytes() + "".join(imported).encode()
    function.__qualname__ += "_" + hashlib.sha256(source).hexdigest()[:8]
    return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile with strict floating-point arithmetic."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop whose sums may be reordered, so that it runs on vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


@intrinsic
def _power_of_two(_typing: Any, _exponent: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        biased = builder.add(arguments[0], context.get_constant(numba.int64, 1023))
        bits = builder.shl(biased, context.get_constant(numba.int64, 52))
        return builder.bitcast(bits, context.get_value_type(numba.float64))

    return numba.float64(numba.int64), build


def _exponentiate(values: Floats, factors: Floats, out: Floats) -> None:
    """out = factors * exp(values), to 1e-14, with values held within +-300. The library's exp does not vectorise."""
    for i in range(len(values)):
        x = min(max(values[i], -300.0), 300.0)
        twos = numba.int32(x * 1.4426950408889634 + 512.5) - 512
        x -= twos * 0.6931471805599453
        series = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * (1 / 3628800 + x * (1 / 39916800)))))
        series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * series)))))
        out[i] = factors[i] * series * _power_of_two(twos)


exponentiate = _compile(_exponentiate, fastmath={"contract", "nnan", "nsz"})
