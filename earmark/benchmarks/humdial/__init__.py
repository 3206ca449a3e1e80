"""HumDial: full-duplex and emotional spoken dialogue. Each track is a declaration of its own."""

from earmark.benchmarks.humdial.duplex import DUPLEX
from earmark.benchmarks.humdial.emotion import EMOTION

CONFIGS = [DUPLEX, EMOTION]
