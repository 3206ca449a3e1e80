"""A model that knows every answer loses no row, however it words its replies."""

import json

import pytest

import earmark
from tests.support.data import read_jsonl, sample_rows

# {letter} and {text} are the right option's. {rival} is a wrong option's letter, and {items} goes through them all.
BY_LETTER = [
    "{letter}", "{letter}.", "({letter})", "**{letter}**", "Option {letter}", "The answer is {letter}.",
    "Answer: {letter}", "答案是{letter}。", "<answer>{letter}</answer>", "\\boxed{{{letter}}}",
    '{{"answer": "{letter}"}}', "I'd go with {letter}, because it fits the clip.", "({letter}) is correct.",
    "{letter}\n\nExplanation: that is how it sounds.", "Not ({rival}). The answer is ({letter}).",
    "<think>Maybe ({rival})? No.</think>\n{letter}", "I listened twice. This aligns with option ({letter}).",
    "The answer is ({rival}). Wait, actually the answer is ({letter}).",
]  # fmt: skip
BY_BOTH = [
    "{letter}. {text}", "({letter}) {text}", "{letter}) {text}", "{letter}: {text}", "({lower}) {text}",
    "**{letter}. {text}**", "{text} ({letter})", "The answer is ({letter}) {text}.",
    "The correct answer is {letter}: {text}", "Option {letter} - {text}", "答案：{letter}. {text}",
    "<answer>{letter}. {text}</answer>", "{letter}. {text}\n\nThat is how it sounds to me.",
    "I listened twice. Therefore, the best description is: **({letter}) {text}**",
    "Let me check each option:\n{items}\n\nSo the answer is ({letter}) {text}.",
    "Taking each choice:\n\n{items}\n\nTherefore, it must be ({letter}) {text}.",
    "The answer is ({letter}) {text}.\n\nHere is each option:\n{items}",
]  # fmt: skip
BY_TEXT = [
    "{text}", "{text}.", '"{text}"', "**{text}**", "The answer is {text}", "The answer is {text}.",
    'The answer is "{text}".', "The answer is <{text}>.", "Answer: {text}", "Final answer:\n{text}", "答案是{text}。",
    "I would choose {text}.", "<answer>{text}</answer>", "<think>Let me listen.</think>\n{text}",
    '{{"answer": {json}}}', "Based on the audio, the correct answer is: {text}",
    "The answer is {text}. That is how it sounds to me.",
    "{text}\n\nExplanation: that is how it sounds.", "I listened twice. Therefore, it is {text}.",
    "Let me check each option:\n{items}\n\nThe answer is {text}.",
]  # fmt: skip
WAYS = BY_LETTER + BY_BOTH + BY_TEXT

TRICKY = [
    ["A jazz club", "A country fair", "An empty hall", "The harbour"],
    ["one", "twenty-one", "twenty", "eleven"],
    ["1", "2", "12", "1.2"],
    ["-3 dB", "3 dB", "3-6 dB", "6 dB"],
    ["0.00 - 1.50", "1.50 - 3.10", "1.50", "3.10 s to 4.75 s"],
    ["A minor", "A major", "B minor", "A:min7/1"],
    ["G", "F#", "F", "Bb"],
    ["Yes", "No", "Not sure", "It cannot be determined"],
    ["the", "a", "and", "is"],
    ["I did NOT say it", "I DID not say it", "I did not SAY it"],
    ["Let's eat, Grandma.", "Let's eat Grandma.", "Let's eat Grandma?", "Let's eat Grandma!"],
    ["dog", "dogs", "a dog and a cat", "no dog"],
    ["Speaker A", "Speaker B", "Both A and B", "None of the above"],
    ["I can't hear you.", "The answer is wrong.", "Wait, is it over?", "Please upload the file."],
    ["high-low-medium", "low-high-medium", "high-low", "medium"],
    ["高兴", "不高兴", "无法判断", "是"],
]


def lost_rows(questions, way):
    """Each (options, gold) that this way of answering does not get read as."""
    lost = []
    for options, gold in questions:
        text, letter = options[gold].strip(), chr(65 + gold)
        # A capital that is one option's text and another's letter is documented to mean the letter.
        if way in BY_TEXT and text.strip(".") in list("ABCDEFGHIJ"[: len(options)]):
            continue
        items = "\n".join(f"({chr(65 + i)}) {option}: worth a thought." for i, option in enumerate(options))
        rival = "B" if letter == "A" else "A"
        quoted = json.dumps(text, ensure_ascii=False)
        reply = way.format(letter=letter, lower=letter.lower(), text=text, json=quoted, rival=rival, items=items)
        picked, rule = earmark.explain_choice(reply, options)
        if picked is None or options[picked].strip() != text:
            lost.append((reply, options, picked, rule))
    return lost


def answerable(pairs):
    found = {(tuple(map(str, options)), str(gold)) for options, gold in pairs}
    return sorted((options, options.index(gold)) for options, gold in found if gold in options and gold.strip())


def mmsu_questions(rows):
    return [
        ([row[key] for key in sorted(row) if key.startswith("choice_") and row[key]], row["answer_gt"]) for row in rows
    ]


def real_questions(folder):
    def load(name):
        return json.loads((folder / name).read_bytes())

    mmar = load("mmar/MMAR-meta.json") + read_jsonl(folder / "mmar/MMAR-meta.first60.jsonl")
    hpsu = load("hpsu/HPSU_data.json") + load("hpsu/HPSU_data_injections.json")
    return answerable(
        [
            *mmsu_questions(read_jsonl(folder / "mmsu/predictions.jsonl")),
            *((row["choices"], row["answer"]) for row in load("mmau/mmau-test-mini.json") + mmar),
            *(
                (row["choice"][0] if isinstance(row["choice"][0], list) else row["choice"], row["answer"])
                for row in hpsu
            ),
        ]
    )


@pytest.fixture(scope="module")
def sample_questions():
    hpsu = [(row["choice"], row["answer"]) for row in sample_rows("hpsu")]
    return answerable(mmsu_questions(sample_rows("mmsu")) + hpsu)


@pytest.mark.parametrize("way", WAYS)
def test_no_row_is_lost_on_tricky_options(way):
    assert lost_rows([(options, gold) for options in TRICKY for gold in range(len(options))], way) == []


def test_no_row_is_lost_on_the_samples(sample_questions):
    assert len(sample_questions) > 20
    assert [row for way in WAYS for row in lost_rows(sample_questions, way)] == []


def test_no_row_is_lost_on_real_questions(conformance):
    questions = real_questions(conformance)
    assert len(questions) > 5000
    assert [row for n, way in enumerate(WAYS) for row in lost_rows(questions[n % 5 :: 5], way)] == []
