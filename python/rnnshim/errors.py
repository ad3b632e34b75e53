"""The library's statuses, as exceptions."""

from .declarations import Status


class Error(Exception):
    """A refused call. The text is the library's message, and `status` tells the kind."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message, status)  # both, so that it can be pickled
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class BadParameterError(Error, ValueError):
    """An argument, or a model's file, is faulty."""

    def __init__(self, message: str, status: Status = Status.BAD_PARAMETER) -> None:
        super().__init__(message, status)


class NotSupportedError(Error, NotImplementedError):
    """The request is valid, but this build, device or process cannot serve it."""

    def __init__(self, message: str, status: Status = Status.NOT_SUPPORTED) -> None:
        super().__init__(message, status)


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed, or would pass the limit."""


class ClosedError(Error, ValueError):
    """The call needs an object that has been closed."""


class ModelWarning(UserWarning):
    """An RNN may not compute what its author's did."""


_CLASSES: dict[Status, type[Error]] = {
    Status.BAD_PARAMETER: BadParameterError,
    Status.BUFFER_TOO_SMALL: BadParameterError,
    Status.NOT_SUPPORTED: NotSupportedError,
    Status.OUT_OF_MEMORY: OutOfMemoryError,
    Status.USE_AFTER_DESTROY: ClosedError,
}


def error_for(status: Status, message: str) -> Error:
    return _CLASSES.get(status, Error)(message, status)
