import earmark


def test_a_model_that_never_changes_its_pick_gains_nothing_from_the_audio(tmp_path):
    """HPSU gives part points, and its sample is too small for the intervals to tell."""
    diagnosis = earmark.diagnose("hpsu", lambda: "A", tmp_path, sample=True)
    [said] = [finding["text"] for finding in diagnosis["findings"] if finding["kind"] == "ignores_audio"]
    assert "picks the same on every row" in said
    assert "without the right audio, it scores 0.00 with it" in said
