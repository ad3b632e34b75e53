import contextlib, ctypes, os, torch
rt = ctypes.CDLL(torch._C.__file__)
HOW = os.environ.get("HOW")
def make_way(m):
    if HOW == "pause": rt.omp_pause_resource_all(1)
on_all_places = contextlib.nullcontext
