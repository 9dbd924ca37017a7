"""Turns for the extension's objects, which are each for one thread at a time."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Turns:
    """Runs one call at a time."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._is_busy = False

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        with self.lock:
            # A signal handler or a warning filter can run in the middle of a call.
            if self._is_busy:
                raise RuntimeError("this thread is already inside a call to the same object")
            try:
                self._is_busy = True
                return function(*arguments)
            finally:
                self._is_busy = False


_inheritable: weakref.WeakSet[Turns] = weakref.WeakSet()
_registry_lock = threading.RLock()
_held_for_fork: list[Turns] = []


def inheritable_turns() -> Turns:
    """Turns that a fork waits for, so that the child never inherits a call that is half done."""
    turns = Turns()
    with _registry_lock:
        _inheritable.add(turns)
    return turns


def _before_fork() -> None:
    _registry_lock.acquire()
    for turns in list(_inheritable):
        turns.lock.acquire()
        _held_for_fork.append(turns)


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop().lock.release()
    _registry_lock.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
