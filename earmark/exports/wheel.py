"""The installed Earmark packed as a wheel again, so that a Space can be written without a checkout."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

from earmark.version import __version__

NAME = f"earmark-{__version__}-py3-none-any.whl"
_PACKAGES = ("earmark", "earmark.datasets_scripts", "earmark.loaders", "earmark.metrics")


def requirements(extra: str) -> list[str]:
    """What Earmark needs with one extra."""
    split = (line.partition(";") for line in distribution("earmark").requires or [])
    return [needed.strip() for needed, _, marker in split if "extra" not in marker or f'"{extra}"' in marker]


def _package_files() -> Iterator[tuple[str, bytes]]:
    for package in _PACKAGES:
        root = Path(import_module(package).__path__[0])
        for path in sorted(root.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts and path.suffix != ".lock":
                yield f"{package.replace('.', '/')}/{path.relative_to(root).as_posix()}", path.read_bytes()


def wheel_bytes() -> bytes:
    installed, info = distribution("earmark"), f"earmark-{__version__}.dist-info"
    header = [f"Metadata-Version: 2.1\nName: earmark\nVersion: {__version__}\nLicense: Apache-2.0"]
    header += [f"Provides-Extra: {extra}" for extra in installed.metadata.get_all("Provides-Extra") or []]
    header += [f"Requires-Dist: {line}" for line in installed.requires or []]
    members = {
        **dict(_package_files()),
        f"{info}/METADATA": "\n".join([*header, ""]).encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nGenerator: earmark\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": (installed.read_text("entry_points.txt") or "").encode(),
    }
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for name, content in members.items()
    ]
    members[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()
