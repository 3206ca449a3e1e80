import pytest

import earmark
from earmark.scoring.extract.kinds import unread_kind
from earmark.scoring.extract.labels import read_label
from earmark.scoring.extract.sets import read_choices

SOUNDS = ["Speech", "Music", "Silence", "音乐"]
REFUSALS = [
    "I'm sorry, but I can't help with that.", "I cannot listen to music.", "I don't hear any audio, only silence.",
    "No audio was provided, so I cannot tell which speech you mean.", "Please upload the audio with the music.",
    "As a text-based model, I have no way of hearing speech.", "The recording is silent. Send the music again.",
    "I am unable to process speech.", "抱歉，我无法回答关于音乐的问题。", "我没有听到任何声音，请重新发送音乐。",
]  # fmt: skip


@pytest.mark.parametrize("reply", REFUSALS)
def test_a_refusal_picks_nothing_even_with_an_option_in_it(reply):
    assert earmark.read_choice(reply, SOUNDS) is None
    assert read_label(reply, SOUNDS).option is None
    assert not read_choices(reply, SOUNDS)[0]


@pytest.mark.parametrize(
    ("reply", "cut_off", "kind"),
    [
        *((reply, False, "refused") for reply in REFUSALS),
        (None, False, "empty"),
        (float("nan"), False, "empty"),
        (" \n", False, "empty"),
        ("<answer></answer>", False, "empty"),
        ("", True, "cut_off"),
        ("There is music, and", True, "cut_off"),
        ("<think>It could be", False, "cut_off"),
        ("A or B", False, "several"),
        ("A. Music", False, "several"),
        ("A bird sings.", False, "no_option"),
        ("I cannot hear any barking.", False, "no_option"),
    ],
)
def test_says_why_a_reply_is_unread(reply, cut_off, kind):
    assert unread_kind(reply, earmark.explain_choice(reply, SOUNDS, cut_off=cut_off).rule, cut_off) == kind


def test_a_judges_verdict_needs_no_rule():
    assert unread_kind("I cannot help with that.", "judge", False) == "refused"
