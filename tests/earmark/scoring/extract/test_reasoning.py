"""Long replies: walkthroughs, reasoning that never ends, and words that only occur in passing."""

from pathlib import Path

import pytest

import earmark
from earmark.scoring.extract.labels import read_label
from earmark.scoring.extract.sets import read_choices
from tests.support.data import read_jsonl

MOODS = ["Bored", "Nervous", "Cheerful", "Angry"]
COUNTS = ["one", "two", "three", "four"]
PLACES = ["A station", "A kitchen", "A swimming pool", "A bakery"]
NOTES = ["G", "F", "A", "C"]
ROLES = ["barista-customer", "teacher-student", "pilot-passenger", "police officer-informant"]
RANGES = ["0.00s to 1.50s", "1.50s to 3.10s", "3.10s to 4.75s"]
SEQUENCES = ["first is happy, second is sad", "first is angry, second is calm", "both are calm"]
FILLER = "The clip is about ten seconds long, and it was recorded indoors with a little echo. " * 3

CHEERFUL = [
    "The options:\n1. Bored - too lively.\n2. Nervous - steady.\n3. Cheerful - laughs.\n\nHence, cheerful.",
    "Analysis of each option: (A) Bored would be flat. (B) Nervous would shake. Therefore, the mood is (C) Cheerful.",
    "Option A: Bored. A bored voice is flat.\nOption B: Nervous. That would shake.\nOption C: Cheerful. It laughs.\n"
    "Option D: Angry. That would be loud.\n\nThe speaker sounds cheerful.",
    "Possible answers:\n- Bored\n- Nervous\n- Cheerful\n- Angry\n\nThe laughter makes the speaker cheerful.",
    "The options are Bored, Nervous, Cheerful and Angry. The speaker laughs and sounds cheerful.",
    "The speaker is cheerful.\n\n* Bored: the pace is lively.\n* Nervous: the voice is steady.\n* Angry: it is soft.",
    "C\n\nA. Bored: flat\nB. Nervous: shaky\nC. Cheerful: bright",
    "分析每个选项：\nA. Bored：不符合\nB. Nervous：不符合\nC. Cheerful：符合\n\n所以选C。",
    "1. Tone: it might seem angry.\n\nConsidering these factors, the emotion is:\n\n**Cheerful**\n\nIt laughs.",
    "At first I thought the answer was A, but the speaker is cheerful.",
    "Initially the answer is A, but the laughter makes it cheerful.",
    "I must use a format like \"The answer is A\". The speaker laughs, so the answer is C.",
    "<think>I will use tags, e.g. <answer>A</answer>.</think>The speaker is cheerful.",
    "One option is A. The speaker laughs, though. Therefore, the mood is cheerful.",
    "Therefore the speaker is cheerful, since a nervous voice would shake.",
    'She says "I was so bored and angry all week". Today she sounds cheerful.',
    "I can't tell for sure, but my guess is cheerful.", "Her voice is full of cheerfulness.",
    "I cannot identify the speaker. The mood is cheerful.",
    "Maybe the answer is C.", "The mood is <cheerful>", "<cheerful>", "<cheerful></cheerful>", "<mood>cheerful</mood>",
    "<think>She laughs. Therefore, she is cheerful.</think>", "<think>She laughs, so the answer is C.\n</",
    "The other options (Bored, Nervous, Angry) do not fit. The mood is cheerful.",
    "The speaker is cheerful. None of the other options fit.",
    "The answer is 'C'.", "c) because she laughs",
    "It's cheerful. But if you have any other", "The speaker seems to be in a cheerful mood",
    "The answer is A. Wait, she laughs at the end, and that changes things. So she is cheerful.",
    "Let me analyze the audio. The speaker laughs and sounds cheerful.",
    "Bored and Nervous are incorrect. The speaker sounds cheerful.",
    "Given these cues, the mood is:\n\nCheerful\n\nShe is quick but warm. The nervous option is not fitting.",
    "The answer is C. She is actually mocking an angry friend.",
    "The answer is C. Option D is the best known mood.", "I can't give a definite answer, but C seems closest.",
    "She sounds cheerful. I can't help but notice her laugh.", "A. Actually, she is cheerful.",
    "Cheerful is the most likely mood, although nervous is possible.",
    "While the speaker could be nervous, the laughter suggests that she is cheerful.",
    "The best option is C. Option A is a possibility, but the pace is too quick.",
]  # fmt: skip
UNREAD = [
    "Let me check each option:\n(a) Bored: the voice is", "Each option:\nA. Bored: flat.\nB. Nervous: shaky.",
    "Let me check each option:\n\n* **Bored:** the pace is too lively.\n* **Nervous:** the voice",
    "Maybe the answer is B. The pitch rises and", "So the answer is B. Wait, let me listen again to the",
    "The answer is B, but the", "The answer is B or", "For example, Answer: A. Now the voice rises and",
    'I should end with "The answer is A". The voice is', "<think>Use <answer> tags. She may be bored, or",
    "<think>It goes like <answer>A</answer>. The voice", "I must write it like \\boxed{A}. The pitch rises and",
    f"A nervous voice would shake. {FILLER}Near the end the pitch", 'She says "I am so bored, bored, bored',
    f"{FILLER}The voice of someone nervous", "A: The speaker is cheerful.",
    "A nervous voice would shake. This one is low and slow. Therefore, the speaker is sad.",
    "She might be nervous at the start. The answer is sad.", "The question asks whether she is bored.",
    "I need to check for signs of being nervous.", "She is a little bored, but none of the options fit.",
    "I can't hear the audio. If you think that it is cheerful, choose that.",
]  # fmt: skip


@pytest.mark.parametrize("row", read_jsonl(Path(__file__).with_name("hard_replies.jsonl")), ids=lambda row: row["kind"])
def test_hard_replies(row):
    assert earmark.read_choice(row["reply"], row["options"]) == (row["chosen"] and ord(row["chosen"]) - 65)


@pytest.mark.parametrize("reply", CHEERFUL)
def test_finds_the_choice_in_a_long_reply(reply):
    assert earmark.read_choice(reply, MOODS) == 2, earmark.explain_choice(reply, MOODS)


@pytest.mark.parametrize("reply", UNREAD)
def test_does_not_guess(reply):
    assert earmark.read_choice(reply, MOODS) is None, earmark.explain_choice(reply, MOODS)


@pytest.mark.parametrize(
    ("reply", "options", "expected"),
    [
        ("There is only one speaker.", COUNTS, 0),
        ("I hear one dog.", COUNTS, 0),
        ("The bell rings one time.", COUNTS, 0),
        ("The number of speakers is one.", COUNTS, 0),
        ("One speaker is talking.", COUNTS, 0),
        ("A stressed syllable is one that is louder.", COUNTS, None),
        ("The word appears twice in the sentence.", COUNTS, 1),
        ("It appears only once.", COUNTS, 0),
        ("Once the door opens, a dog barks.", COUNTS, None),
        ("These words are stressed:\n\n1", COUNTS, None),
        ("They are talking at a museum.", ["In an office.", "In a museum."], None),
        ("It is not a hum, a soft hiss, or a click. It is a long tone.", ["Click", "Drone"], None),
        ("I hear a motor and trickling. Therefore, the trickling is longest.", ["Motor", "Trickle"], None),
        ("I hear F#, A, C#.", ["C#", "F#", "G#"], None),
        ("That is a hard one.", COUNTS, None),
        ("One can hear three voices.", COUNTS, 2),
        ("There are two speakers. One is a man.", COUNTS, 1),
        ("Steps:\n1. Listen.\n2. Count.\n3.", COUNTS, None),
        ("**1.** Listen.\n**2.** Count.\n\nI hear four.", COUNTS, 3),
        ("Step 1: listen. Step 2: count. There are 3 knocks.", COUNTS, 2),
        ("Words:\n* apple (2 syllables)\n\nThere are 11 words.", COUNTS, None),
        ("I counted them.\n3", COUNTS, 2),
        ("There are twenty-two.", ["twenty", "two", "22"], 2),
        ("It runs from 1.5 to 3.1 seconds.", RANGES, 1),
        ("Between 3.10 s and 4.75 s.", RANGES, 2),
        ("1.50–3.10", RANGES, 1),
        ("从1.5秒到3.1秒", RANGES, 1),
        ("It runs from 1.5 to 4.75 seconds.", RANGES, None),
        ("The first note is C.", NOTES, 3),
        ("The piece is in A.", NOTES, 2),
        ("I hear a C major chord.", NOTES, 3),
        ("It is G.", NOTES, 0),
        ("The answer is C.", NOTES, 2),
        ("It sounds like C to me.", NOTES, None),
        ("It is in the key of C.", MOODS, None),
        ("It is in B minor.", ["A minor", "C major"], None),
        ("It is in A minor.", ["C major", "A minor"], 1),
        ("The answer is A kitchen.", PLACES, 1),
        ("The answer is A dog.", ["cat", "dog"], 1),
        ("The answer is A. kitchen", PLACES, None),
        ("She orders a latte. Therefore, they are a customer and a barista.", ROLES, None),
        ("Therefore, they are not a teacher and a student.", ROLES, None),
        ("I hear a musical box.", ["Music", "Speech"], None),
        ("A dog barks.", ["Barking", "Howling"], 0),
        ("There are a hundred and five.", ["100", "105", "5"], 1),
        ("It costs 1,200 dollars.", ["twelve", "one thousand two hundred"], 1),
        ("I count two, three or four.", ["23", "5"], None),
        ("Two men and three women, so five.", ["two", "three", "five"], 2),
        ("I hear four knocks, then two, then three.", COUNTS, None),
        ("Angry words open the clip, and then she laughs. Her mood is cheerful.", MOODS, 2),
        ("I listened for an angry tone. She may also be cheerful.", MOODS, None),
        ("<think>The piece is in C major.</think>The answer is C.", NOTES, None),
        ("<think>The piece is in C major.</think>The answer is (D).", NOTES, 3),
        ("They talk. Therefore, the first speaker is sad, and the second speaker is happy.", SEQUENCES, None),
        ("No, I can't help with that.", ["Yes", "No"], None),
        ("The recording is silent.", ["loud", "silent"], 1),
        ("It was John F. Kennedy, not Lyndon B. Johnson.", ["Nixon", "Ford", "Kennedy"], 2),
    ],
)
def test_numbers_notes_and_rewordings(reply, options, expected):
    assert earmark.read_choice(reply, options) == expected, earmark.explain_choice(reply, options)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("B", 1),
        ("A", 0),
        ("B. A kit", 1),
        ("The answer is B", 1),
        ("The answer is B. Pots clatter, but no", 1),
        ("It is a kitchen. Pots clatter and", 1),
        ("Pots clatter. Therefore, it is a kitchen. The other", 1),
        ("<answer>A</answer> The announcements", 0),
        ("The answer is A", None),
        ("I listened. The answer is A", None),
        ("I hear sounds of a kitchen.", None),
        ("Pots suggest a kitchen", None),
        ("It is a kitchen. However, the", None),
        ("Perhaps the answer is B.", None),
        ("The answer is B. Hmm, the echo", None),
        ("<think>The answer is B.", None),
    ],
)
def test_a_reply_at_the_token_limit_counts_only_if_it_had_committed(reply, expected):
    assert earmark.read_choice(reply, PLACES, cut_off=True) == expected


def test_text_at_the_token_limit_may_be_the_start_of_a_longer_option():
    assert earmark.read_choice("high-low", ["high-low", "high-low-high"], cut_off=True) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [("normal", 0), ("The result is: anomaly. The hum", 1), ("anomaly\n\nThe hum", 1), ("An anomaly would", None)],
)
def test_labels_at_the_token_limit(reply, expected):
    assert read_label(reply, ["normal", "anomaly"], cut_off=True).option == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The answer is A, C. The voice", {0, 2}),
        ("A, C\n\nThe voice", {0, 2}),
        ("The answer is A, C,", set()),
        ("A, C", set()),
        ("She may be bored. The voice", set()),
    ],
)
def test_a_list_at_the_token_limit_must_have_ended(reply, expected):
    assert read_choices(reply, MOODS, cut_off=True)[0] == expected


def test_a_list_is_not_read_from_a_walkthrough():
    reply = "Taking each option:\n- Bored: flat\n- Nervous: shaky\n- Angry: loud\n\nSo she is nervous and angry."
    assert read_choices(reply, MOODS)[0] == {1, 3}
