"""The hooks by which pip builds the package. make builds and gathers its files, and these pack them.

There is no extension to compile, so one wheel serves every Python 3 on its platform, and building
it needs no other package.
"""

import base64
import hashlib
import io
import re
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
(VERSION,) = re.findall(r'#define RNNSHIM_VERSION "(.*)"', Path("include/rnnshim.h").read_text())
RELEASE = f"{PROJECT['name']}-{VERSION}"
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())


def _metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {need}" for need in PROJECT["dependencies"]),
    ]
    for extra, needs in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {need}; extra == "{extra}"' for need in needs]
    lines += ["Description-Content-Type: text/markdown", "", Path("README.md").read_text("utf-8")]
    return "\n".join(lines).encode()


def _members(tree: Path) -> Iterator[tuple[str, bytes, int]]:
    """Gives each file's name in the wheel, its content and its permissions."""
    for path in sorted(tree.rglob("*")):
        if path.is_file():
            mode = 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644
            yield path.relative_to(tree).as_posix(), path.read_bytes(), mode
    wheel = f"Wheel-Version: 1.0\nGenerator: rnnshim\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    scripts = "".join(f"{name} = {entry}\n" for name, entry in PROJECT["scripts"].items())
    yield f"{RELEASE}.dist-info/METADATA", _metadata(), 0o644
    yield f"{RELEASE}.dist-info/WHEEL", wheel.encode(), 0o644
    yield f"{RELEASE}.dist-info/entry_points.txt", f"[console_scripts]\n{scripts}".encode(), 0o644


def _add(wheel: zipfile.ZipFile, name: str, content: bytes, mode: int) -> str:
    """Gives the file's line in the wheel's record."""
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFREG | mode) << 16
    wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    name, record = f"{RELEASE}-{TAG}.whl", f"{RELEASE}.dist-info/RECORD"
    with tempfile.TemporaryDirectory() as tree:
        subprocess.run(["make", "wheel-tree", f"WHEEL_TREE={tree}"], check=True)
        with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
            lines = "".join(_add(wheel, *member) for member in _members(Path(tree)))
            _add(wheel, record, f"{lines}{record},,\n".encode(), 0o644)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name, metadata = f"{RELEASE}.tar.gz", _metadata()
    sources = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]
    with tarfile.open(Path(sdist_directory, name), "w:gz", format=tarfile.PAX_FORMAT) as archive:
        for source in sources:
            archive.add(source, f"{RELEASE}/{source}")
        about = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
        about.size = len(metadata)
        archive.addfile(about, io.BytesIO(metadata))
    return name


if __name__ == "__main__":
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
