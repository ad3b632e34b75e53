"""Sharing the processors with PyTorch's OpenMP threads."""

import contextlib
import ctypes
import os
from collections.abc import Callable, Iterator

import torch

# A look-up here also searches what PyTorch was linked with, and so finds the very runtime it uses.
_runtime = ctypes.CDLL(torch._C.__file__)
_libc = ctypes.CDLL(None)

# After a parallel region, GNU's threads spin for milliseconds and never yield, which halves the speed
# of a call that follows. LLVM's and Intel's, which have GNU's functions too, yield as they spin.
_SPINS = hasattr(_runtime, "GOMP_parallel_start") and not hasattr(_runtime, "kmp_get_blocktime")

# Waking a thread afterwards takes about as long as this many multiplications.
_WORTH_PARKING = 10_000_000
_RWLOCK_WORDS = 16  # pthread_rwlock_t has 56 bytes


def run_alone(work: Callable[[], None], multiplications: int, threads: int) -> None:
    """Does work while the calling thread's OpenMP team sleeps, if that would be in its way.

    GNU's runtime has no call for that, short of ending the threads. So the team is given a parallel
    region whose whole body is to wait for a lock, which this thread holds for as long as it works.
    """
    is_worth_it = _SPINS and threads > 1 and multiplications > _WORTH_PARKING * threads
    if not is_worth_it or _runtime.omp_get_level():
        work()
        return
    lock = (ctypes.c_int64 * _RWLOCK_WORDS)()
    _libc.pthread_rwlock_init(lock, None)
    _libc.pthread_rwlock_wrlock(lock)
    try:  # a KeyboardInterrupt can come after any of these calls
        _runtime.GOMP_parallel_start(_libc.pthread_rwlock_rdlock, lock, 0)
        work()
    finally:
        try:
            _libc.pthread_rwlock_unlock(lock)
        finally:
            if _runtime.omp_get_level():
                _runtime.GOMP_parallel_end()


@contextlib.contextmanager
def on_all_places() -> Iterator[None]:
    """Lets the calling thread use all the processors of its team for a while.

    OMP_PROC_BIND and its like pin it to one, and a handle keeps to those of the thread that made it.
    """
    places = _processors_of_places()  # first, since asking may be what pins the thread
    own = os.sched_getaffinity(0)
    if places <= own:
        yield
        return
    os.sched_setaffinity(0, own | places)
    try:
        yield
    finally:
        os.sched_setaffinity(0, own)


def _processors_of_places() -> set[int]:
    processors: set[int] = set()
    if hasattr(_runtime, "omp_get_num_places") and _runtime.omp_get_proc_bind():
        for place in range(_runtime.omp_get_num_places()):
            numbers = (ctypes.c_int * _runtime.omp_get_place_num_procs(place))()
            _runtime.omp_get_place_proc_ids(place, numbers)
            processors.update(numbers)
    return processors
