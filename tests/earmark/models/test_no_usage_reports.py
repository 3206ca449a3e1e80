import pytest

from tests.support import commands


@pytest.mark.parametrize("module", ["earmark.models.duplex.speech", "earmark.construction.acoustics"])
def test_onnx_runtimes_reports_are_off_before_it_is_loaded(module):
    code = (
        f"import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None); import {module}; "
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert commands.python(code).out == "1 False\n"
