"""The installed wheel, its declarations and its manual."""

import ctypes
import importlib.metadata
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
import torch
from kit import run_script
from rnnshim import declarations
from rnnshim.library import PACKAGE, library

STRUCTS = {name: value for name, value in vars(declarations).items() if hasattr(value, "_fields_")}


def test_the_wheel_is_whole():
    version = importlib.metadata.version("rnnshim")
    assert library().GetVersion().decode() == version
    driver = Path(sysconfig.get_path("scripts"), "rnnshim")
    assert version in subprocess.check_output([driver, "--version"], text=True)
    assert [need for need in importlib.metadata.requires("rnnshim") if "extra" not in need] == [
        "numpy>=1.24"
    ]
    assert (PACKAGE / "py.typed").exists()
    assert (PACKAGE / "third-party/go/LICENSE").exists()


def test_models_need_no_pytorch_and_importing_starts_nothing(tmp_path):
    torch.save(torch.nn.GRU(1, 2).state_dict(), tmp_path / "net.pt")
    source = """
        import sys, rnnshim
        from pathlib import Path

        assert "librnnshim" not in Path("/proc/self/maps").read_text()
        assert rnnshim.load("net.pt").run([1, 2, 3]).y.shape == (3, 2)
        assert "torch" not in sys.modules
    """
    run_script(tmp_path, source)


def test_structs_are_laid_out_as_the_c_compiler_has_them():
    claims = ["#include <rnnshim.h>"]
    for name, struct in STRUCTS.items():
        claims.append(f'_Static_assert(sizeof(rnnshim{name}_t) == {ctypes.sizeof(struct)}, "");')
        for field, _ in struct._fields_:
            at = getattr(struct, field)
            claims += [
                f'_Static_assert(offsetof(rnnshim{name}_t, {field}) == {at.offset}, "");',
                f'_Static_assert(sizeof((rnnshim{name}_t *)0)->{field} == {at.size}, "");',
            ]
    assert len(STRUCTS) > 20
    command = ["cc", "-fsyntax-only", "-I", PACKAGE / "include", "-x", "c", "-"]
    subprocess.run(command, input="\n".join(claims), text=True, check=True)


def test_a_misspelt_field_is_an_error():
    with pytest.raises(AttributeError):
        declarations.RNNConfig(hidenSize=3)


def test_the_manual_s_programs_run(tmp_path):
    # make test-python puts the page here.
    text = Path(__file__).with_name("python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert blocks
    run_script(tmp_path, "\n".join(blocks))
