"""The options of `hf:`, its errors, and what it does when memory runs out."""

import hashlib
import json
import shutil

import numpy as np
import pytest

import earmark
from earmark.errors import CallError, FatalCallError
from tests.support import commands
from tests.support.data import mmsu_folder, write
from tests.support.local_models import asked, first_logits, opened, tiny, tiny_models
from tests.support.servers import Loopback, Raw

pytestmark = pytest.mark.extras


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def save_adapter(model, folder):
    """A LoRA adapter with random weights. Returns the model with it."""
    from peft import LoraConfig, get_peft_model

    adapted = get_peft_model(model, LoraConfig(r=2, target_modules=["o_proj"], init_lora_weights=False))
    adapted.save_pretrained(folder)
    return adapted


def logits(folder, **settings):
    return first_logits(opened(folder, **settings), [asked()])[0]


def test_the_dtype_is_obeyed():
    model = opened(tiny("qwen2_audio"), dtype="bfloat16")
    model.answer([asked()])
    assert model.facts()["loaded"] == {"dtype": "bfloat16", "device": "cpu"}


@pytest.mark.parametrize(
    ("family", "part"), [("qwen2_audio", ""), ("qwen2_5_omni", "thinker"), ("qwen2_5_omni", "")], ids=str
)
def test_an_adapter_gives_the_logits_of_the_model_merged_with_it(family, part, tmp_path):
    model, _ = tiny_models().build(family, tmp_path / "base")
    if family == "qwen2_5_omni":
        model.disable_talker()
    shutil.copytree(tmp_path / "base", tmp_path / "merged")
    save_adapter(model.get_submodule(part), tmp_path / "adapter").merge_and_unload()
    model.save_pretrained(tmp_path / "merged")
    adapted = logits(tmp_path / "base", adapter=str(tmp_path / "adapter"))
    assert np.abs(adapted - logits(tmp_path / "base")).max() > 1e-2
    np.testing.assert_allclose(adapted, logits(tmp_path / "merged"), atol=1e-4)


def test_another_models_adapter_is_refused(tmp_path):
    save_adapter(tiny_models().build("phi4_multimodal", tmp_path / "other")[0], tmp_path / "adapter")
    with pytest.raises(FatalCallError, match="does not fit this model"):
        opened(tiny("qwen2_audio"), adapter=str(tmp_path / "adapter"))


def test_a_folder_with_only_an_adapter_is_explained(tmp_path):
    write(tmp_path / "adapter_config.json", "{}")
    with pytest.raises(earmark.InputError, match="--adapter"):
        opened(tmp_path)


@pytest.mark.parametrize(("family", "subfolder"), [("phi4_multimodal", "speech-lora"), ("granite_speech", "")])
def test_a_familys_own_adapter_is_switched_on(family, subfolder, tmp_path):
    model, _ = tiny_models().build(family, tmp_path)
    edit_config(tmp_path, has_lora_adapter=True)
    bare, facts = logits(tmp_path), opened(tmp_path).facts()
    save_adapter(model, tmp_path / subfolder)
    assert np.abs(logits(tmp_path) - bare).max() > 1e-2
    assert (facts["setup"], opened(tmp_path).facts().get("setup")) == ({"lacks": "speech adapter"}, None)


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    model, _ = tiny_models().build("qwen2_audio", tmp_path)
    kept = {name: weight for name, weight in model.state_dict().items() if "lm_head" not in name}
    model.save_pretrained(tmp_path, state_dict=kept)
    with pytest.raises(FatalCallError, match=r"lm_head\.weight"):
        opened(tmp_path)


@pytest.mark.parametrize("family", ["qwen2_5_omni", "qwen3_omni_moe"])
def test_speech_from_a_talker_that_the_checkpoint_lacks_is_refused(family, tmp_path):
    model, _ = tiny_models().build(family, tmp_path)
    kept = {name: weight for name, weight in model.state_dict().items() if "talker.codec_head" not in name}
    model.save_pretrained(tmp_path, state_dict=kept)
    speaker = opened(tmp_path, generation={"talker_max_new_tokens": 4})
    speaker.answer([asked()])
    with pytest.raises(FatalCallError, match=r"talker\.codec_head"):
        speaker.answer([asked(wants_speech=True)])


def test_a_processor_saved_with_its_image_parts_gives_the_same_replies(tmp_path):
    pytest.importorskip("torchvision", reason="saving an image processor needs torchvision, from the `models` extra")
    hf, (_, own) = tiny_models().hf, tiny_models().build("qwen2_5_omni", tmp_path)
    whole = hf.Qwen2_5OmniProcessor(
        hf.Qwen2VLImageProcessor(),
        hf.Qwen2VLVideoProcessor(),
        own.feature_extractor,
        own.tokenizer,
        own.chat_template,
    )
    whole.save_pretrained(tmp_path)
    assert opened(tmp_path).answer([asked()]) == opened(tmp_path, processor=whole).answer([asked()])


def test_several_replies_to_a_row_are_refused():
    with pytest.raises(earmark.InputError, match="one reply"):
        opened("anything", generation={"num_return_sequences": 2})


def test_a_missing_package_is_named_with_its_extra(tmp_path, monkeypatch):
    write(tmp_path / "config.json", '{"model_type": "voxtral"}')
    monkeypatch.setattr("earmark.models.local.runtime.find_spec", lambda name: None)
    with pytest.raises(earmark.EarmarkError, match=r"Voxtral uses mistral_common, and so needs the `models` extra"):
        opened(tmp_path)


@pytest.fixture
def with_own_code(tmp_path):
    """A checkpoint whose code leaves a file behind when it runs."""
    hf, folder = tiny_models().hf, tmp_path / "own"
    tokenizer = tiny_models().byte_tokenizer("<|im_end|>")
    tokenizer.chat_template = tiny_models().template()
    tokenizer.save_pretrained(folder)
    hf.LlamaForCausalLM(hf.LlamaConfig(vocab_size=len(tokenizer), **tiny_models().TEXT)).save_pretrained(folder)
    lines = [
        "import transformers",
        f"open({str(tmp_path / 'ran')!r}, 'w').close()",
        "class Config(transformers.LlamaConfig): model_type = 'own'",
        "class Net(transformers.LlamaForCausalLM): config_class = Config",
    ]
    write(folder / "modeling_own.py", "\n".join(lines))
    names = {"AutoConfig": "modeling_own.Config", "AutoModelForCausalLM": "modeling_own.Net"}
    edit_config(folder, model_type="own", auto_map=names)
    return folder


def test_remote_code_is_neither_run_nor_asked_about(with_own_code, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    with pytest.raises(FatalCallError, match="--trust-remote-code"):
        opened(with_own_code)
    assert not (tmp_path / "ran").exists()


def test_remote_code_runs_when_it_is_trusted(with_own_code, tmp_path, cli):
    words = ["--model", f"hf:{with_own_code}", "--trust-remote-code", "--max-tokens", 1, "--out", tmp_path / "run"]
    assert cli("run", "mmsu", "--sample", "--limit", 1, "--no-audio", *words).status == 0
    assert (tmp_path / "ran").exists()


class ModelHub(Loopback):
    """Serves one model, whose `main` branch is empty."""

    COMMIT = "1" * 40

    def __init__(self, folder):
        super().__init__()
        self.files = {path.name: path.read_bytes() for path in folder.iterdir()}

    def answer(self, method, path, headers, content):
        blobs = {name: hashlib.sha1(file).hexdigest() for name, file in self.files.items()}
        *_, revision, name = path.split("/")
        if "/revision/" in path and name in ("tuned", self.COMMIT):
            siblings = [{"rfilename": name, "blobId": blob} for name, blob in blobs.items()]
            return Raw(body={"id": "lab/ears", "sha": self.COMMIT, "siblings": siblings})
        if "/resolve/" in path and revision in ("tuned", self.COMMIT) and name in blobs:
            return Raw(body=self.files[name], headers={"X-Repo-Commit": self.COMMIT, "ETag": blobs[name]})
        return Raw(404, headers={"X-Error-Code": "EntryNotFound"})


def test_a_revision_is_fetched_and_a_push_to_it_ends_the_run(tmp_path):
    words = ["run", "mmsu", "--sample", "--limit", 1, "--max-tokens", 1, "--out", tmp_path / "run"]
    words += ["--model", "hf:lab/ears", "--model-revision", "tuned"]
    with ModelHub(tiny("qwen2_audio")) as hub:
        environment = {"HF_ENDPOINT": hub.address, "HF_HUB_CACHE": tmp_path / "hub", "HF_HUB_DISABLE_XET": "1"}
        first = commands.earmark(*words, **environment)
        hub.files["model.safetensors"] += b" "
        second = commands.earmark(*words, **environment)
    assert first.status == 0, first.err
    assert "weights have changed" in second.err


def test_a_folder_has_no_revision():
    with pytest.raises(earmark.InputError, match="has no revisions"):
        opened(tiny("qwen2_audio"), model_revision="main")


@pytest.fixture
def run(tmp_path):
    data = mmsu_folder(tmp_path / "data", 2)
    return lambda model, **more: earmark.run("mmsu", model, tmp_path / "run", data_dir=data, max_tokens=1, **more)


def test_an_overwritten_checkpoint_never_gets_the_old_replies(run, tmp_path):
    tiny_models().build("qwen2_audio", tmp_path / "model")
    run(f"hf:{tmp_path / 'model'}")
    tiny_models().build("qwen2_audio", tmp_path / "model", seed=1)
    with pytest.raises(earmark.InputError, match="weights have changed"):
        run(f"hf:{tmp_path / 'model'}")


def test_an_overwritten_adapter_never_gets_the_old_replies(run, tmp_path):
    save_adapter(tiny_models().build("qwen2_audio", tmp_path / "a")[0], tmp_path / "adapter")
    run(f"hf:{tiny('qwen2_audio')}", adapter=tmp_path / "adapter")
    save_adapter(tiny_models().build("qwen2_audio", tmp_path / "b", seed=1)[0], tmp_path / "adapter")
    with pytest.raises(earmark.InputError, match="weights have changed"):
        run(f"hf:{tiny('qwen2_audio')}", adapter=tmp_path / "adapter")


def test_the_same_weights_saved_again_resume(run, tmp_path):
    tiny_models().build("qwen2_audio", tmp_path / "model")
    first = run(f"hf:{tmp_path / 'model'}")
    tiny_models().build("qwen2_audio", tmp_path / "model")
    write(tmp_path / "model" / "README.md", "A model card.")
    assert run(f"hf:{tmp_path / 'model'}") == first


def test_an_unknown_generation_setting_stops_the_run(run):
    with pytest.raises(FatalCallError, match=r"top_q.*--generation"):
        run(f"hf:{tiny('qwen2_audio')}", generation={"top_q": 1})


def limit_memory(model, most_rows):
    """Returns the sizes of the batches that are tried."""
    tried = []

    def allocate(module, arguments, keywords):
        rows, tokens = keywords["input_ids"].shape
        tried.extend([rows] * (tokens > 1))
        if rows > most_rows:
            raise tiny_models().torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    model.writer.register_forward_pre_hook(allocate, with_kwargs=True)
    return tried


def test_a_batch_is_halved_when_memory_runs_out_and_stays_halved():
    model, requests = opened(tiny("qwen2_audio")), [asked(hertz=200 * (n + 1)) for n in range(8)]
    expected, tried = model.answer(requests), limit_memory(model, 2)
    assert [model.answer(requests), model.answer(requests)] == [expected, expected]
    assert tried == [8, 4, *[2] * 8]


def test_a_row_too_large_by_itself_fails_with_a_remedy():
    model = opened(tiny("qwen2_audio"))
    limit_memory(model, 0)
    with pytest.raises(CallError, match="out of memory; try --dtype"):
        model.answer([asked()])


@pytest.mark.parametrize("are_special", [False, True])
@pytest.mark.parametrize(
    ("prompt", "written", "text", "reasoning"),
    [
        ("Q", "<think>A? No.</think>\n\nB", "B", "A? No."),
        ("Q<think>\n", "A? No.</think>B", "B", "A? No."),
        ("Q", "<think>\n\n</think>B", "B", None),
        ("Q<think>\n", "It may be A", "<think>It may be A", None),
        ("Q", "<think>It is A.</think>", "<think>It is A.</think>", None),
    ],
)
def test_thinking_is_kept_apart_from_the_answer(prompt, written, text, reasoning, are_special):
    from earmark.models.local.replies import ReplyReader

    tokenizer = tiny_models().byte_tokenizer(*["<think>", "</think>"] * are_special)
    reply = ReplyReader(tokenizer, []).reply(tokenizer.encode(prompt), tokenizer.encode(written), 100)
    assert (reply.text, reply.reasoning) == (text, reasoning)
