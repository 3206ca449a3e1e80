"""Tables and headlines in a window, and in a pipe."""

import io
import sys

import pytest

from earmark.cli.output import print_tables
from earmark.core.display import Table

LONG = "HumDial (duplex), timing score (Earmark's own, not the Final)"
NOTE = "A note that is longer than the window is wide, so that it has to be wrapped."
TABLE = Table("Model", ["Model", "MMSU", LONG], [["Turn taker", None, 50.0]], NOTE)


@pytest.fixture
def window(capsys, monkeypatch):
    def of(columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    return of


def test_a_long_heading_is_folded_to_fit_the_window(window, capsys):
    window(50)
    print_tables([TABLE])
    assert capsys.readouterr().out.splitlines() == [
        "",
        "                  HumDial (duplex), timing score",
        "Model       MMSU  (Earmark's own, not the Final)",
        "----------  ----  ------------------------------",
        "Turn taker     –                           50.00",
        "A note that is longer than the window is wide,",
        "so that it has to be wrapped.",
    ]


def test_a_wide_window_folds_nothing(window, capsys):
    window(100)
    print_tables([TABLE])
    assert f"MMSU  {LONG}\n" in capsys.readouterr().out


def test_a_pipe_gets_whole_lines(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "50")
    print_tables([TABLE])
    assert LONG in (printed := capsys.readouterr().out) and NOTE in printed


def test_a_headline_wraps_under_its_text_and_keeps_the_signature_whole(window, cli, tmp_path):
    window(45)
    lines = cli("run", "mmsu", "--sample", "--model", "random", "--out", tmp_path / "run").out.splitlines()
    assert "           to 70.97; chance 29.17)" in [line.replace("29.03 ", "") for line in lines]
    [signature] = [line for line in lines if len(line) > 45]
    assert signature.startswith("Signature: mmsu|") and "|earmark:" in signature


def test_the_dash_survives_an_ascii_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "ascii"))
    print_tables([TABLE])
    assert b"Turn taker     -  " in written.getvalue()
