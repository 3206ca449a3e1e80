"""Values that change when a model's weights do, so that a run never resumes with another model's replies."""

from __future__ import annotations

import hashlib
import re
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from earmark.loaders.clips import file_stamp
from earmark.support.storage import Cache, digest

# Weights, configs, code and tokenizers; not the model card, the optimiser's state, or results saved beside them.
_SHAPES_REPLIES = re.compile(
    r"(?:[\w-]*lora/)?(?:[^/]*(?:\.safetensors|model[^/]*\.bin|config\.json|\.jinja)"
    r"|(?:modeling|configuration|processing|tokeniz|chat_template|tekken|vocab|merges|spk_dict)[^/]*)"
)
_HUB_TIMEOUT = 10


def checkpoint_stamp(repo: str, revision: str | None = None) -> str | None:
    """None if it is no folder and the Hub has never answered."""
    files = _folder_hashes(Path(repo)) if Path(repo).is_dir() else _hub_hashes(repo, revision)
    return digest(files) if files else None


def _folder_hashes(folder: Path) -> dict[str, str]:
    """By content, so that copies on several machines agree. A file is read again only if it was touched."""
    known, hashes = Cache("checkpoints", str(folder.resolve())), {}
    for path in sorted([*folder.glob("*"), *folder.glob("*lora/*")]):
        name, stamp = path.relative_to(folder).as_posix(), file_stamp(path)
        if _SHAPES_REPLIES.fullmatch(name) and path.is_file():
            if known.get(stamp) is None:
                content = hashlib.sha256()
                with suppress(OSError), path.open("rb") as file:  # the loader will name an unreadable file
                    while block := file.read(1 << 22):
                        content.update(block)
                known.put(stamp, content.hexdigest())
            hashes[name] = known.get(stamp)
    return hashes


def _hub_hashes(repo: str, revision: str | None) -> dict[str, str]:
    """As the Hub gives them, or as it last gave them if it does not answer."""
    from huggingface_hub import model_info

    known, key = Cache("checkpoints", repo), revision or "main"
    with suppress(Exception):  # offline, a downloaded model still runs; loading reports a wrong name
        files = model_info(repo, revision=revision, files_metadata=True, timeout=_HUB_TIMEOUT).siblings or []
        hashes = {file.rfilename: file.blob_id for file in files if _SHAPES_REPLIES.fullmatch(file.rfilename)}
        if hashes != known.get(key):
            known.put(key, hashes)
    return dict(known.get(key) or {})


def weights_stamp(model: Any) -> str:
    """Of a loaded model: every weight, its configs, and which adapters are switched on."""
    from earmark.models.local.runtime import torch

    weights = hashlib.sha256()
    for name, tensor in model.state_dict().items():
        if not torch.is_tensor(tensor):
            continue
        if tensor.is_meta or type(tensor).__name__ == "DTensor":
            return uuid.uuid4().hex  # weights that lie elsewhere cannot be shown to be the same
        weights.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        weights.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    adapters = [
        (module.active_adapters, module.disable_adapters, getattr(module, "scaling", None))
        for module in model.modules()
        if hasattr(module, "adapter_layer_names")
    ]
    configs = [model.config.to_json_string(), repr(getattr(model, "generation_config", None))]
    return digest([weights.hexdigest(), adapters, configs])


def processor_stamp(processor: Any) -> str:
    tokenizer = getattr(processor, "tokenizer", processor)
    extractor = getattr(processor, "audio_processor", getattr(processor, "feature_extractor", None))
    templates = [getattr(part, "chat_template", None) for part in (processor, tokenizer)]
    return digest([templates, tokenizer.get_vocab(), repr(extractor)])
