import earmark


def test_a_model_that_never_changes_its_pick_gains_nothing_from_the_audio(tmp_path):
    """HPSU gives part points, and its sample is too small for the intervals to tell."""
    diagnosis = earmark.diagnose("hpsu", lambda: "A", tmp_path, sample=True)
    [said] = [finding["text"] for finding in diagnosis["findings"] if finding["kind"] == "ignores_audio"]
    assert "picks the same on every row" in said
    assert "without the right audio, it scores 0.00 with it" in said


def test_judged_replies_that_differ_count_as_changed(tmp_path):
    """HPSU's judge grades a reply without naming its pick."""
    diagnosis = earmark.diagnose(
        "hpsu",
        lambda audio: f"hmm, {len(audio['bytes']) if audio else 0} of them",
        tmp_path,
        sample=True,
        judge_model=lambda fields: {key: allowed[-1] for key, allowed in fields.items()},
    )
    assert diagnosis["probes"]["no_audio"]["changed_rate"] > 50
