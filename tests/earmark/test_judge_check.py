import json

import pytest

import earmark
from earmark.benchmarks.hpsu.rules import OUTCOMES
from earmark.benchmarks.humdial.ratings import DIMENSIONS
from earmark.loaders.humdial.scenarios import BEHAVIOURS
from earmark.scoring.judge import ModelJudge
from earmark.scoring.judge.clear_cases import clear_cases, prompt_names
from earmark.scoring.judge.templates import PROMPTS
from earmark.scoring.settings import JudgeSettings
from tests.earmark.benchmarks import test_humdial_duplex as duplex
from tests.support.servers import Raw

CASES = [each for name in prompt_names() for each in clear_cases(name)]


def constant(fields):
    return {key: values[0] for key, values in fields.items()}


def knowing(wrong_on=None):
    """A judge that has learnt the labels by heart, and the sound of each voice case."""
    answers, judge = {}, ModelJudge(JudgeSettings(constant))
    for each in CASES:
        ruling = constant(each.case.fields)
        if each.case.template != wrong_on:
            ruling.update({key: values[0] for key, values in each.right.items()})
        answers[judge._request(each.case).uid] = ruling
    return answers


@pytest.fixture
def by_heart(monkeypatch):
    def use(wrong_on=None):
        answers = knowing(wrong_on)
        monkeypatch.setattr(ModelJudge, "_ask", lambda self, model, caller, request, *more: answers[request.uid])

    return use


def test_every_prompt_has_cases():
    assert prompt_names() == sorted(path.stem for path in PROMPTS.glob("*.j2"))


def test_the_cases_offer_the_benchmarks_own_verdicts():
    offered = {tuple(values) for each in CASES for values in each.case.fields.values()}
    assert offered >= {*OUTCOMES.values(), BEHAVIOURS}
    assert {key for each in CASES for key in each.case.fields} >= {key for keys in DIMENSIONS.values() for key in keys}


@pytest.mark.parametrize("name", [name for name in prompt_names() if name != "humdial_voice"])
def test_every_verdict_is_right_in_some_case(name):
    cases = clear_cases(name)
    right = {value for each in cases for values in each.right.values() for value in values}
    assert right == {value for values in cases[0].case.fields.values() for value in values}


@pytest.mark.parametrize("position", range(5))
def test_no_constant_passes_any_prompt(position):
    def judge(fields):
        return {key: values[position % len(values)] for key, values in fields.items()}

    found = earmark.check("judge", judge_model=judge, audio_judge_model=judge)
    assert {name: own["passed"] for name, own in found["prompts"].items()} == dict.fromkeys(prompt_names(), False)


def test_a_judge_that_agrees_passes(by_heart):
    by_heart()
    found = earmark.check("judge", judge_model=constant, audio_judge_model=constant)
    assert (found["passed"], found["agreement"], found["warnings"]) == (True, 100, [])


def test_one_prompt_is_enough_to_fail(by_heart):
    by_heart(wrong_on="humdial_behaviour")
    assert earmark.check("judge", judge_model=constant)["passed"] is False
    assert earmark.check("judge", judge_model=constant, prompts="pick,hpsu")["passed"] is True


def test_the_command_prints_agreement_and_fails_a_constant(cli, endpoint):
    endpoint.reply = lambda call: json.dumps({"behaviour": "C_RESPOND"})
    outcome = cli("check", "judge", "--judge-model", "small", "--judge-base-url", endpoint.url)
    assert outcome.status == 2
    assert ["humdial_behaviour", "12", "33.33", "33.33", "0", "fails"] in map(str.split, outcome.out.splitlines())


def test_an_outage_is_no_verdict_on_the_judge(cli, endpoint):
    endpoint.reply = lambda call: Raw(status=500)
    words = ("--judge-model", "small", "--judge-base-url", endpoint.url, "--retries", "0", "--prompts", "pick")
    outcome = cli("check", "judge", *words, "--json")
    assert (outcome.status, outcome.json["passed"]) == (3, None)


def test_an_answer_with_no_ruling_counts_against_the_judge():
    found = earmark.check("judge", judge_model=lambda prompt: "Hard to say.", prompts="pick")
    assert (found["passed"], found["malformed"], found["failed"]) == (False, found["cases"], 0)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"judge_model": None}, "--judge-model"),
        ({"sample": True}, "sample"),
        ({"config": "duplex"}, "config"),
        ({"judge": "unread"}, "--judge"),
        ({"prompts": "mmsu"}, "mmsu"),
        ({"prompts": "humdial_voice"}, "--audio-judge-model"),
    ],
)
def test_bad_settings_are_refused(settings, named):
    with pytest.raises(earmark.InputError, match=named):
        earmark.check("judge", **{"judge_model": constant, **settings})


def barely_varies(result):
    return any("barely vary" in warning for warning in result["warnings"])


@pytest.mark.parametrize(("judge", "is_warned"), [(constant, True), (duplex.judge, False)])
def test_duplex_verdicts_that_barely_vary(tmp_path, judge, is_warned):
    assert barely_varies(duplex.scored(duplex.outputs(tmp_path, duplex.perfect), judge_model=judge)) == is_warned


def test_ratings_that_barely_vary(tmp_path):
    result = earmark.run("humdial", "random", tmp_path, config="emotion", sample=True, judge_model=constant)
    assert barely_varies(result)


@pytest.mark.parametrize(("choice", "is_warned"), [("A", True), ("none", False)])
def test_picks_that_barely_vary(tmp_path, choice, is_warned):
    result = earmark.run(
        "mmsu", lambda prompt: "Hard to say.", tmp_path, sample=True, judge_model=lambda prompt: choice
    )
    assert barely_varies(result) == is_warned


def test_a_judge_that_the_rules_confirm_is_not_suspected(tmp_path):
    result = earmark.run("mmsu", lambda prompt: "A", tmp_path, sample=True, judge="all", judge_model=lambda prompt: "A")
    assert not barely_varies(result)
