"""The installed Earmark packed as a wheel again, so that a Space can be written without a checkout."""

from __future__ import annotations

import shutil
import subprocess
import sys
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from earmark.support.storage import write_bytes
from earmark.version import __version__

NAME = f"earmark-{__version__}-py3-none-any.whl"
_PACKAGES = ("earmark", "earmark.datasets_scripts", "earmark.loaders", "earmark.metrics")


def requirements(extra: str) -> list[str]:
    """What Earmark needs with one extra."""
    split = (line.partition(";") for line in distribution("earmark").requires or [])
    return [needed.strip() for needed, _, marker in split if "extra" not in marker or f'"{extra}"' in marker]


def wheel_bytes() -> bytes:
    with TemporaryDirectory() as scratch:
        tree, litter = Path(scratch, "tree"), shutil.ignore_patterns("__pycache__", "*.lock")
        for package in _PACKAGES:
            source = import_module(package).__path__[0]
            shutil.copytree(source, tree.joinpath(*package.split(".")), ignore=litter, dirs_exist_ok=True)
        _write_metadata(tree / f"earmark-{__version__}.dist-info")
        subprocess.run([sys.executable, "-m", "wheel", "pack", tree], cwd=scratch, check=True, capture_output=True)
        return Path(scratch, NAME).read_bytes()


def _write_metadata(folder: Path) -> None:
    installed = distribution("earmark")
    header = [f"Metadata-Version: 2.1\nName: earmark\nVersion: {__version__}\nLicense: Apache-2.0"]
    header += [f"Provides-Extra: {extra}" for extra in installed.metadata.get_all("Provides-Extra") or []]
    header += [f"Requires-Dist: {line}" for line in installed.requires or []]
    write_bytes(folder / "METADATA", "\n".join([*header, ""]).encode())
    write_bytes(folder / "WHEEL", b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    write_bytes(folder / "entry_points.txt", (installed.read_text("entry_points.txt") or "").encode())
