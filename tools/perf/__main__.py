"""python -m tools.perf [NAME...] measures the figures in docs/scale.md, each beside its target."""

import compileall
import sys
from pathlib import Path

from tools.perf import batching, building, coverage, endpoints, paired, realtime, report, scale, speed
from tools.perf.measure import scratch

MEASUREMENTS = [
    speed.score_mmsu, speed.decode, speed.convert, speed.detect_speech,
    scale.mhb_memory, scale.scoring_at_scale, scale.duplex_at_scale, scale.run_at_scale, scale.convert_at_scale,
    coverage.interval_coverage,
    paired.compare_mhb,
    report.report_at_scale,
    batching.batch_by_length,
    building.build_memory,
    realtime.planted_delay,
    endpoints.score_hpsu, endpoints.judge_all, endpoints.run_endpoint,
]  # fmt: skip

# An installed package has its bytecode, as `datasets` does; a checkout may not.
for source in ("earmark", "loaders"):
    compileall.compile_dir(Path(__file__).parents[2] / source, quiet=2)

print("| Work | Measured | Target | |\n|---|---|---|---|")
for measurement in MEASUREMENTS:
    if measurement.__name__ in (sys.argv[1:] or [measurement.__name__]):
        with scratch() as folder:
            for work, measured, target, is_met in measurement(Path(folder)):
                print(f"| {work} | {measured} | {target} | {'met' if is_met else '**missed**'} |", flush=True)
