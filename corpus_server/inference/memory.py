"""Keeps glibc from holding on to what loading and running the models has freed. Elsewhere it does nothing."""

import ctypes
import platform

_M_ARENA_MAX = -8  # the number of that option to `mallopt`, from malloc.h
_ARENAS = 2  # by default each thread gets its own, and keeps its own peak
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_between_threads() -> None:
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, _ARENAS)


def give_back() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
