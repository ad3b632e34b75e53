"""Loading librnnshim.so, and owning its objects. This module does not need NumPy."""

import ctypes
import functools
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Self

from .declarations import PROTOTYPES, Address, Functions, Status
from .errors import error_for

PACKAGE = Path(__file__).parent


class Library(Functions):
    """The C API of one librnnshim.so: `rnnshimCreate(&handle)` is `library.Create(handle)`.

    Loading starts nothing. The first call that gives a status does.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        loaded = ctypes.CDLL(os.fspath(path))
        for name, (result, *parameters) in PROTOTYPES.items():
            function = loaded["rnnshim" + name]
            function.restype, function.argtypes = result, parameters
            if result is ctypes.c_int:
                function.errcheck = self._raise_failure  # type: ignore[assignment]
            setattr(self, name, function)

    def _raise_failure(self, status: int, _function: object, _arguments: object) -> None:
        if status:
            raise error_for(Status(status), os.fsdecode(self.GetLastErrorMessage()))


_is_started = False
_is_forked = False


@functools.cache
def library() -> Library:
    """Gives the package's own library, or the one that RNNSHIM_LIBRARY names, to make calls on."""
    global _is_started
    loaded = Library(os.environ.get("RNNSHIM_LIBRARY") or PACKAGE / "lib" / "librnnshim.so.0")
    _is_started = True
    return loaded


def is_forked() -> bool:
    """Tells whether this process was forked after the first use, and so cannot make calls."""
    return _is_forked


def _note_fork() -> None:
    global _is_forked
    _is_forked = _is_started


os.register_at_fork(after_in_child=_note_fork)

# The first finalizer registers the exit handler that runs them all. The sooner it does, the more of
# the program's own handlers run ahead of it, and find their models still open.
weakref.finalize(Library, lambda: None)


def _destroy_here(destroy: Callable[[Address], None], handle: Address) -> None:
    if not _is_forked:  # a child's copy is its parent's to destroy
        destroy(handle)


class Owner:
    """Destroys an object of the library's: by `with`, by `close()`, when collected, or at exit."""

    def __init__(
        self, create: Callable[[ctypes.c_void_p], None], destroy: Callable[[Address], None]
    ) -> None:
        create(created := ctypes.c_void_p())
        self.handle = created.value
        self._finalizer = weakref.finalize(self, _destroy_here, destroy, self.handle)

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive

    def close(self) -> None:
        """Frees the object. Closing again does nothing."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __getstate__(self) -> None:
        # In another process the handle would name nothing, or another object.
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")
