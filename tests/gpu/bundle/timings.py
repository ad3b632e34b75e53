"""Times one engine on the GPU, and prints the median seconds of each shape, with a wait after each.

Usage: timings.py rnnshim|cudnn|cudnn-tf32 SHAPES, or timings.py find-cublas. cuDNN is reached
through PyTorch. rnnshim's libcudnn.so.9 has the same name, so it runs in a process without PyTorch.
"""

import ctypes
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

import engines
from shapes import Shape, read_shapes

LIB = Path(__file__).resolve().parent / "lib"
SECONDS = 0.3

Build = Callable[[Shape], engines.Run]


def rnnshim() -> tuple[Build, engines.Run]:
    os.environ["RNNSHIM_DEVICE"] = "cuda"
    library, handle = ctypes.CDLL(str(LIB / "librnnshim.so")), ctypes.c_void_p()
    library.rnnshimGetLastErrorMessage.restype = ctypes.c_char_p

    def call(name: str, *arguments: object) -> None:
        if getattr(library, "rnnshim" + name)(*arguments):
            sys.exit(library.rnnshimGetLastErrorMessage().decode())

    def device_pointer(*dims: int, scale: float = 0.04) -> ctypes.c_void_p:
        values, block = engines.noise(*dims, scale=scale), ctypes.c_void_p()
        size = ctypes.c_size_t(values.nbytes)
        call("Malloc", handle, ctypes.byref(block), size, None)
        call("Memcpy", handle, block, ctypes.c_void_p(values.ctypes.data), size)
        return block

    # With the memory on the GPU by name, a face that opened the CPU could not give a time.
    call("CreateOnDevice", ctypes.byref(handle), b"cuda")
    engines.pointer = device_pointer  # the CPU benchmark's calls, on the GPU's memory
    face = engines.CuDNN(str(LIB / "rnnshim" / "compat" / "libcudnn.so.9"))
    return face.rnn, lambda: call("Synchronize", handle)


def cudnn(tf32: bool) -> tuple[Build, engines.Run]:
    import torch

    torch.backends.cudnn.allow_tf32 = tf32
    if not torch.backends.cudnn.is_available():
        sys.exit("this PyTorch has no cuDNN")

    def build(shape: Shape) -> engines.Run:
        # A default device that stayed set would slow every timed call of PyTorch's.
        with torch.device("cuda"):
            return engines.pytorch(shape, 1)

    return build, torch.cuda.synchronize


def find_cublas() -> str:
    """Gives the path of the cuBLAS that PyTorch uses."""
    import torch

    square = torch.ones(8, 8, device="cuda")
    torch.mm(square, square)
    found = re.search(r"/\S*/libcublas\.so\S*", Path("/proc/self/maps").read_text())
    return found[0] if found else sys.exit("PyTorch loads no libcublas.so: set RNNSHIM_CUBLAS")


def time_shape(run: engines.Run, wait: engines.Run) -> float:
    return float(engines.median_seconds(lambda: (run(), wait()), SECONDS))


def main() -> None:
    engine = sys.argv[1]
    if engine == "find-cublas":
        print(find_cublas())
        return
    build, wait = rnnshim() if engine == "rnnshim" else cudnn(engine == "cudnn-tf32")
    for shape in read_shapes(Path(sys.argv[2])):
        print(time_shape(build(shape), wait), flush=True)


if __name__ == "__main__":
    main()
