"""Cython's pure-Python types as mypy should see them: C numbers are plain numbers."""

import builtins
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, overload

_T = TypeVar("_T")

bint: TypeAlias = builtins.bool
char: TypeAlias = builtins.int
schar: TypeAlias = builtins.int
uchar: TypeAlias = builtins.int
short: TypeAlias = builtins.int
ushort: TypeAlias = builtins.int
int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
long: TypeAlias = builtins.int
ulong: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
size_t: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
float: TypeAlias = builtins.float
double: TypeAlias = builtins.float

def cclass(definition: _T) -> _T: ...
def ccall(definition: _T) -> _T: ...
def cfunc(definition: _T) -> _T: ...
def final(definition: _T) -> _T: ...
def inline(definition: _T) -> _T: ...
def exceptval(value: object = ..., *, check: bool = ...) -> Callable[[_T], _T]: ...
@overload
def declare(kind: type[_T], value: _T = ..., *, visibility: str = ...) -> _T: ...
@overload
def declare(kind: object, value: object = ...) -> Any: ...
@overload
def cast(kind: type[_T], value: object) -> _T: ...
@overload
def cast(kind: object, value: object) -> Any: ...

# Pointers, arrays and the rest are checked by the C compiler.
def __getattr__(name: str) -> Any: ...
