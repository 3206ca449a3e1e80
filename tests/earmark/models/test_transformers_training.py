"""Models that the caller has loaded, and the callback that evaluates them in training."""

import json

import pytest

import earmark
from tests.support.data import mmsu_folder, read_jsonl, tone
from tests.support.local_models import tiny_models

pytestmark = pytest.mark.extras


@pytest.fixture
def loaded(tmp_path):
    return tiny_models().build("qwen2_audio", tmp_path / "model")


@pytest.fixture
def data(tmp_path):
    return mmsu_folder(tmp_path / "data", 3)


@pytest.fixture
def run(data, tmp_path):
    def replies(model, out="run", **settings):
        result = earmark.run("mmsu", model, tmp_path / out, data_dir=data, max_tokens=3, **settings)
        assert result["failed"] == 0, result["warnings"]
        return [row["response"] for row in read_jsonl(tmp_path / out / "predictions.jsonl")]

    return replies


def with_lora(model):
    from peft import LoraConfig, get_peft_model

    return get_peft_model(model, LoraConfig(r=2, target_modules=["o_proj"], init_lora_weights=False, lora_dropout=0.5))


def test_a_loaded_model_answers_as_its_checkpoint_does(loaded, run, tmp_path):
    assert run(loaded[0], processor=loaded[1]) == run(f"hf:{tmp_path / 'model'}", "saved")


@pytest.mark.parametrize("family", ["qwen2_audio", "phi4_multimodal"])
def test_a_peft_model_in_training_answers_as_its_saved_adapter_does(family, run, tmp_path):
    model, processor = tiny_models().build(family, tmp_path / "model")
    adapted = with_lora(model).train()
    adapted.save_pretrained(tmp_path / "adapter")
    assert run(adapted, processor=processor) == run(f"hf:{tmp_path / 'model'}", "saved", adapter=tmp_path / "adapter")


@pytest.mark.parametrize("family", ["qwen2_audio", "qwen2_5_omni", "granite_speech", "phi4_multimodal"])
def test_the_model_is_left_as_it_was_found(family, run, tmp_path):
    from peft import LoraConfig

    model, processor = tiny_models().build(family, tmp_path / "model")
    model.add_adapter(LoraConfig(r=2, target_modules=["o_proj"]))
    model.disable_adapters()
    next(model.train().children()).eval()
    processor.tokenizer.padding_side, processor.tokenizer.pad_token = "right", None

    def state():
        return (
            [{key: id(value) for key, value in vars(module).items()} for module in model.modules()],
            [parameter.requires_grad for parameter in model.parameters()],
            (processor.tokenizer.padding_side, processor.tokenizer.pad_token),
            (model.config.to_dict(), model.generation_config.to_dict()),
            tiny_models().torch.get_rng_state().tolist(),
            tiny_models().hf.utils.logging.get_verbosity(),
        )

    before = state()
    run(model, processor=processor, temperature=1)
    assert state() == before


def test_unchanged_weights_resume(loaded, run):
    model, processor = loaded
    first, calls = run(model, processor=processor), []
    model.register_forward_hook(lambda *_: calls.append(1))
    assert (run(model, processor=processor), calls) == (first, [])


@pytest.mark.parametrize("change", ["one weight", "adapter off", "template"])
def test_a_changed_model_never_gets_the_old_replies(loaded, run, change):
    model, processor = with_lora(loaded[0]), loaded[1]
    run(model, processor=processor)
    if change == "one weight":
        model.lm_head.weight.data[100, 7] += 1e-3
    elif change == "adapter off":
        model.base_model.disable_adapter_layers()
    else:
        processor.chat_template += "Answer:"
    with pytest.raises(earmark.InputError, match="weights have changed"):
        run(model, processor=processor)


def test_a_loaded_model_needs_its_processor(loaded, run):
    with pytest.raises(earmark.InputError, match="Add processor="):
        run(loaded[0])


def test_a_loaded_model_refuses_what_only_loading_could_obey(loaded, run):
    with pytest.raises(earmark.InputError, match="does not take dtype"):
        run(loaded[0], processor=loaded[1], dtype="float16")


def train(loaded, folder, callbacks, steps=40):
    """Teach the model to answer "B" to anything."""
    from earmark.loaders.audio import decode

    (model, processor), hf = loaded, tiny_models().hf
    content = [{"type": "audio", "audio": decode(tone())[0][:, 0]}, {"type": "text", "text": "Which?"}]
    chat = [{"role": "user", "content": content}, {"role": "assistant", "content": "B"}]
    example = dict(processor.apply_chat_template(chat, tokenize=True, return_dict=True, return_tensors="pt"))
    example["labels"] = example["input_ids"].clone()
    example["labels"][:, :-3] = example["labels"][:, -1:] = -100
    arguments = hf.TrainingArguments(
        folder, max_steps=steps, save_steps=max(steps // 2, 1), learning_rate=0.05, use_cpu=True, disable_tqdm=True
    )
    trainer = hf.Trainer(model, arguments, lambda _: example, [0], processing_class=processor, callbacks=callbacks)
    trainer.train()
    return trainer


def test_the_callback_logs_the_score_of_each_checkpoint(loaded, data, tmp_path):
    class Logger(tiny_models().hf.TrainerCallback):
        def on_log(self, args, state, control, logs, **_):
            if "eval_mmsu/score" in logs:
                logged[state.global_step] = logs

    logged, settings = {}, {"data_dir": data, "max_tokens": 3}
    before = earmark.run("mmsu", loaded[0], tmp_path / "before", processor=loaded[1], **settings)
    callback = earmark.EvaluationCallback("mmsu", **settings)
    train(loaded, tmp_path / "out", [Logger(), callback])
    saved = earmark.run("mmsu", f"hf:{tmp_path / 'out' / 'checkpoint-40'}", tmp_path / "after", **settings)
    assert list(logged) == list(callback.results) == [20, 40]
    assert (before["score"], logged[40]["eval_mmsu/score"], saved["score"]) == (0, 100, 100)
    assert {type(value) for value in logged[40].values()} <= {int, float}
    assert json.loads((tmp_path / "out" / "earmark" / "mmsu-step-40" / "result.json").read_text())["score"] == 100


def test_the_callback_does_not_change_what_is_learnt(data, tmp_path):
    def weights(*callbacks):
        model, processor = tiny_models().build("qwen2_audio", tmp_path / "model")
        trained = train((with_lora(model), processor), tmp_path / "out", list(callbacks), steps=4).model
        return [parameter.tolist() for parameter in trained.parameters() if parameter.requires_grad]

    assert weights(earmark.EvaluationCallback("mmsu", data_dir=data, max_tokens=2, temperature=1)) == weights()


def test_a_second_training_in_one_folder_gets_runs_of_its_own(loaded, data, tmp_path):
    for _ in range(2):
        train(loaded, tmp_path / "out", [earmark.EvaluationCallback("mmsu", data_dir=data, max_tokens=1)], steps=1)
    assert sorted(path.name for path in (tmp_path / "out" / "earmark").iterdir()) == ["mmsu-step-1", "mmsu-step-1-2"]


def test_missing_data_stops_the_training_before_it_starts(loaded, tmp_path):
    with pytest.raises(earmark.InputError, match="nowhere"):
        train(loaded, tmp_path / "out", [earmark.EvaluationCallback("mmsu", data_dir=tmp_path / "nowhere")])
    assert not list(tmp_path.glob("out/checkpoint-*"))


def test_an_evaluation_that_fails_does_not_stop_the_training(loaded, data, tmp_path):
    callback = earmark.EvaluationCallback("mmsu", data_dir=data, generation={"top_q": 1})
    with pytest.warns(earmark.EarmarkWarning, match="was not evaluated"):
        assert train(loaded, tmp_path / "out", [callback], steps=2).state.global_step == 2


def test_an_unforeseen_error_does_not_stop_the_training(loaded, data, tmp_path, monkeypatch):
    monkeypatch.setattr("earmark.runs.training.execute", lambda spec: 1 / 0)
    with pytest.warns(earmark.EarmarkWarning, match="was not evaluated: ZeroDivisionError"):
        assert train(loaded, tmp_path / "out", [earmark.EvaluationCallback("mmsu", data_dir=data)], steps=1)
