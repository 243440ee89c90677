"""Pickling that rebuilds sympy expressions as they were, and serial numbers that mean the same in every process.

sympy's own pickles call each constructor again, which would decide relations by its guesses, multiply out what was left
unexpanded, and lose what a symbol of ours knows.
"""

import io
import os
import pickle
from functools import cache, cached_property
from inspect import ismemberdescriptor
from threading import Lock
from typing import Any, Self

import sympy as sp

State = dict[str, Any]
# What sympy works out again when it needs them.
_SYMPY_CACHES = ("_mhash", "_assumptions")
_PROCESS_BITS = 64


class Immutable:
    """A value that is its own deep copy, and whose pickle keeps its expressions exactly."""

    __slots__ = ()

    def pickled_state(self) -> State:
        """Its attributes, with anything that is computed on demand in a form that can be pickled."""
        return _state_of(self)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        payload = io.BytesIO()
        _ExactPickler(payload).dump(self)
        return pickle.loads, (payload.getvalue(),)

    def __copy__(self) -> Self:
        copy: Self = _rebuilt(type(self), _state_of(self))
        return copy

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _ExactPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.met: set[sp.Symbol] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Immutable):
            state = value.pickled_state()
        elif isinstance(value, sp.Basic) and not _has_exact_pickle(value):
            state = _state_of(value)
        else:
            return NotImplemented
        if not isinstance(value, sp.Symbol):
            return _rebuilt, (type(value), state)
        # A variable is among its own siblings, so it must exist, and have its hash, before they are read.
        identity = {name: part for name, part in state.items() if isinstance(part, int | str)}
        ancestors = self._new_ancestors(value)
        return _rebuilt_symbol, (type(value), value._assumptions_orig, identity, ancestors), state

    def _new_ancestors(self, symbol: sp.Symbol) -> list[sp.Symbol]:
        """Those not met yet, parents first. Pickling them in that order keeps a long chain from recursing deeply."""
        found, pending = [], [symbol]
        while pending:
            fresh = [parent for parent in getattr(pending.pop(), "parents", ()) if parent not in self.met]
            self.met.update(fresh)
            found += fresh
            pending += fresh
        return sorted(found, key=lambda variable: variable.serial)


def _has_exact_pickle(node: sp.Basic) -> bool:
    is_plain_atom = not node.args and type(node).__module__.startswith("sympy.")
    return is_plain_atom or isinstance(node, sp.Poly | sp.AlgebraicNumber | sp.Indexed | sp.IndexedBase | sp.MatrixBase)


@cache
def _slots(kind: type) -> list[str]:
    return [name for base in kind.__mro__ for name in vars(base).get("__slots__", ()) if name not in _SYMPY_CACHES]


def _state_of(value: Any) -> State:
    kind: Any = type(value)
    attributes = getattr(value, "__dict__", {}).items()
    state = {name: part for name, part in attributes if not isinstance(getattr(kind, name, None), cached_property)}
    for name in _slots(kind):
        if ismemberdescriptor(getattr(kind, name)) and hasattr(value, name):
            state[name] = getattr(value, name)
    return state


def _rebuilt(kind: Any, state: State) -> Any:
    return _with_state(sp.Basic.__new__(kind) if issubclass(kind, sp.Basic) else object.__new__(kind), state)


def _rebuilt_symbol(kind: Any, assumptions: dict[str, bool], identity: State, _ancestors: object) -> Any:
    return _with_state(sp.Symbol.__xnew__(kind, identity["name"], **assumptions), identity)


def _with_state(value: Any, state: State) -> Any:
    for name, part in state.items():
        object.__setattr__(value, name, part)
    return value


class Serial(int):
    """A number above every one that this process has made or unpickled, and unlike those that others make."""

    __slots__ = ()

    def __hash__(self) -> int:
        # Without the process's random part, a run with a fixed PYTHONHASHSEED can be repeated exactly.
        return hash(self >> _PROCESS_BITS)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_serial, (int(self),)


class _SerialCounter:
    def __init__(self) -> None:
        self.count = 0
        self.enter_process()

    def enter_process(self) -> None:
        self.lock, self.process = Lock(), int.from_bytes(os.urandom(_PROCESS_BITS // 8))


_COUNTER = _SerialCounter()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_COUNTER.enter_process)


def new_serial() -> Serial:
    with _COUNTER.lock:
        _COUNTER.count += 1
        return Serial(_COUNTER.count << _PROCESS_BITS | _COUNTER.process)


def _unpickled_serial(number: int) -> Serial:
    with _COUNTER.lock:
        _COUNTER.count = max(_COUNTER.count, number >> _PROCESS_BITS)
    return Serial(number)
