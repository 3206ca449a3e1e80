"""Miniatures in the shapes of MHB's four external sources."""

import csv
import struct
import zlib

import h5py
import numpy as np
import soundfile

from tests.support.data import write


def seisbench(folder, chunk="", dimension_order="CW", component_order="ZNE", seed=0):
    """Two traces in a padded bucket and one under a plain name. Returns them by name, in stored order."""
    rng = np.random.default_rng(seed)
    first, second, plain = (rng.standard_normal((3, length)).astype("float32") for length in (40, 25, 30))
    turn = (lambda array: array) if dimension_order == "CW" else (lambda array: np.swapaxes(array, -1, -2))
    bounds = ("0,:3,:40", "1, :, :-15") if dimension_order == "CW" else ("0,:40,:3", "1,:-15,:")
    folder.mkdir(parents=True, exist_ok=True)
    with h5py.File(folder / f"waveforms{chunk}.hdf5", "w") as file:
        file["data/bucket0"] = turn(np.stack([first, np.pad(second, ((0, 0), (0, 15)))]))
        file[f"data/plain{chunk}"] = turn(plain)
        file["data_format/dimension_order"], file["data_format/component_order"] = dimension_order, component_order
        file["data_format/sampling_rate"] = 100
    traces = {f"bucket0${bounds[0]}": first, f"bucket0${bounds[1]}": second, f"plain{chunk}": plain}
    with (folder / f"metadata{chunk}.csv").open("w", newline="") as table:
        rows = ([name, f"event{chunk}_{number}", 10.0 * seed] for number, name in enumerate(traces))
        csv.writer(table).writerows([["trace_name", "trace_name_original", "source_depth_km"], *rows])
    return traces


def recording(path, seconds, rate=200, subtype="PCM_24", seed=0):
    """Noise, so that no two windows are alike. Returns the samples as stored."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).uniform(-0.9, 0.9, int(seconds * rate)), rate, subtype=subtype)
    return soundfile.read(path)[0]


def stored_rar(path, files):
    """An uncompressed RAR 4 archive, for which no extractor is needed."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    blocks = [b"Rar!\x1a\x07\x00", block(0x73, 0, bytes(6))]
    for name, content in files.items():
        label, size = name.encode(), len(content)
        facts = struct.pack("<IIBIIBBHI", size, size, 2, zlib.crc32(content), 0x50210000, 29, 0x30, len(label), 0x20)
        blocks += [block(0x74, 0x8200, facts + label), content]
    return write(path, b"".join([*blocks, block(0x7B, 0, b"")]))
