import pytest

from earmark.scoring.extract.labels import read_label
from earmark.scoring.extract.sets import read_choices
from earmark.scoring.extract.yes_no import read_yes_no

HEART = ["AS", "MR", "MS", "MVP", "N"]
RADIO = ["BPSK", "QPSK", "8PSK", "PAM4", "QAM16", "QAM64", "GFSK", "CPFSK", "AM-DSB", "AM-SSB"]
BEARING = ["NC", "IF0.2", "IF0.4", "OF0.2"]
MOTOR = ["healthy", "IR", "OR"]
WAVE = ["normal", "anomaly"]
STARS = ["Non-var", "ROT", "EA", "EW", "RRAB", "RRC", "M", "SR"]
RADAR = ["cpt", "barker", "polyphase", "frank", "lfm"]


@pytest.mark.parametrize(
    ("reply", "labels", "expected"),
    [
        ("The classification result is: normal", WAVE, "normal"),
        ("This looks abnormal.", WAVE, None),
        ("It is not normal.", WAVE, None),
        ("Not normal: an anomaly.", WAVE, "anomaly"),
        ("No anomaly here; the signal is normal.", WAVE, "normal"),
        ("Under normal conditions one hears a hum.", WAVE, None),
        ("normal, anomaly", WAVE, None),
        ("The classification result is: N", HEART, "N"),
        ("The classification result is: as", HEART, "AS"),
        ("The classification result is:", HEART, None),
        ("I would classify this as MR.", HEART, "MR"),
        ("as", HEART, "AS"),
        ("It lasts 20 ms, as far as I can tell.", HEART, None),
        ("N/A", HEART, None),
        ("I WOULD CLASSIFY IT AS MVP.", HEART, "MVP"),
        ("AS MR MS MVP N", HEART, None),
        ("The classification result is: AS, MR", HEART, None),
        ("AS\nMR", HEART, None),
        ("The classes are AS, MR, MS, MVP and N. The answer is MS.", HEART, "MS"),
        ("<think>AS or MR?</think><answer>MR</answer>", HEART, "MR"),
        ("It is 16-QAM.", RADIO, "QAM16"),
        ("qam 64", RADIO, "QAM64"),
        ("QAM", RADIO, None),
        ("Probably 8-PSK", RADIO, "8PSK"),
        ("am_dsb", RADIO, "AM-DSB"),
        ("The result is IF0.2.", BEARING, "IF0.2"),
        ("IF0.25", BEARING, None),
        ("If the frequency is of note", BEARING, None),
        ("The motor is unhealthy.", MOTOR, None),
        ("IR or OR", MOTOR, None),
        ("Either their fault or not, it is OR.", MOTOR, "OR"),
        ("I'M SURE IT IS RRC", STARS, "RRC"),
        ("non var", STARS, "Non-var"),
        ("To be frank, it is lfm.", RADAR, "lfm"),
        ("A Frank code.", RADAR, "frank"),
        ("a polyphase Barker code", ["Barker", "polyphase Barker"], "polyphase Barker"),
        ("Volcano-Tectonic", ["Tectonic", "Volcano-Tectonic"], "Volcano-Tectonic"),
        ("It is a non-variable star", ["variable", "EA"], None),
        ("It is a ro-ro.", ["RORO", "Tugboat"], "RORO"),
        ("A passenger ship", ["Passengership", "Tug"], "Passengership"),
        ("Infant_cry", ["Infant cry", "Phee"], "Infant cry"),
    ],
)
def test_labels(reply, labels, expected):
    picked = read_label(reply, labels).option
    assert (None if picked is None else labels[picked]) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("A", "A"), ("A, C", "AC"), ("ACD", "ACD"), ("A C", "AC"), ("a,c", "AC"), ("A and C", "AC"), ("A、C", "AC"),
        ("Anger, fear", "AC"), ("I hear anger and fear, but no joy.", "AC"),
        ("The answer is A, C. Joy is absent.", "AC"),
        ('["Anger", "Fear"]', "AC"), ("Answer:\n- Anger\n- Fear", "AC"), ("A. Anger\nC. Fear", "AC"),
        ("Anger or fear", ""), ("Anger, Envy", ""), ("A, H", ""), ("I do not know.", ""), ("BAD AUDIO", ""),
    ],
)  # fmt: skip
def test_sets(reply, expected):
    assert read_choices(reply, ["Anger", "Joy", "Fear", "Pride"])[0] == {ord(letter) - 65 for letter in expected}


@pytest.mark.parametrize(
    ("expected", "replies"),
    [
        (
            True,
            [
                "yes.",
                "**Yes**, it does.",
                "The answer is yes",
                "That is accurate.",
                "是的",
                "对，没错",
                "我是这样认为的",
                "描述准确",
            ],
        ),
        (
            False,
            [
                "No",
                "No, it is not accurate.",
                "It does not match.",
                "I don't think so.",
                "不是",
                "否",
                "描述不准确",
                "不一致",
            ],
        ),
        (None, ["I do not know.", "Yes and no.", "There is no audio.", "Partly correct.", "无法判断是否准确", ""]),
    ],
)
def test_yes_or_no(expected, replies):
    assert {reply: read_yes_no(reply) for reply in replies} == dict.fromkeys(replies, expected)
