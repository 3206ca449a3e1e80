"""MHB's 13 tasks, as its dataset card lists them."""

from __future__ import annotations

from typing import NamedTuple


class Task(NamedTuple):
    domain: str
    instances: int
    licence: str
    is_iq: bool = False  # two real columns are in-phase and quadrature parts
    source: str | None = None  # what to obtain, for a task that MHB may not redistribute


_UNSPECIFIED = "not specified; not redistributed"

TASKS = {
    "GWOSC": Task("Astronomy", 512, "CC BY-NC-SA 4.0"),
    "LEAVES": Task("Astronomy", 1024, "CC BY 4.0"),
    "Iquique": Task(
        "Earth_Science", 502, _UNSPECIFIED,
        source="SeisBench's Iquique folder, with waveforms.hdf5 and metadata.csv (https://seisbench.readthedocs.io)",
    ),
    "Llaima": Task("Earth_Science", 358, "CC BY-NC 3.0"),
    "Yaseen": Task(
        "Healthcare", 200, _UNSPECIFIED,
        source="the five RAR archives, or their extracted folders "
        "(https://github.com/yaseen21khan/Classification-of-Heart-Sound-Signal-Using-Multiple-Features-)",
    ),
    "CirCor_loc": Task("Healthcare", 697, "ODC-BY 1.0"),
    "RadSeg": Task("Electromagnetic", 482, "MIT", is_iq=True),
    "RadioML": Task("Electromagnetic", 550, "CC BY-NC-SA 4.0", is_iq=True),
    "ShipsEar": Task(
        "Underwater_Acoustics", 84, _UNSPECIFIED,
        source="the ShipsEar download (https://underwaternoise.atlanttic.uvigo.es), or its split's test folder",
    ),
    "DeepShip": Task(
        "Underwater_Acoustics", 527, _UNSPECIFIED,
        source="the DeepShip recordings (https://github.com/irfankamboh/DeepShip), or a DeepShip_test folder",
    ),
    "MarmAudio": Task("Bioacoustics", 300, "CC BY 4.0"),
    "SDUST_bear": Task("Manufacturing", 572, "MIT"),
    "PU_cur": Task("Manufacturing", 320, "MIT"),
}  # fmt: skip
DOMAINS = tuple(dict.fromkeys(task.domain for task in TASKS.values()))


def task_facts(name: str) -> Task:
    return TASKS.get(name) or Task("Other", 0, "unknown")


def in_config(name: str, config: str) -> bool:
    return config in ("all", name, task_facts(name).domain)
