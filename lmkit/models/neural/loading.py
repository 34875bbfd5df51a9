"""Finds a model by its name on the Hugging Face hub, or in a folder, and opens it.

Only configurations, tokenizers and safetensors are fetched or read: no code, and no pickle.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import torch
import transformers
from huggingface_hub import errors
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.parallel.threads import thread_count
from lmkit.runtime.progress import log

FILES = ["*.json", "model*.safetensors", "merges.txt", "tokenizer.model"]
_NO_CODE = {"trust_remote_code": False, "local_files_only": True}


def folder_of(name: str) -> Path:
    """The hub is asked only for a model that is not yet in its cache."""
    if Path(name).is_dir():
        return Path(name)
    fetch = partial(hub.snapshot_download, name, allow_patterns=FILES, ignore_patterns="*/*")
    try:
        with suppress(errors.LocalEntryNotFoundError):
            if _has_weights(folder := Path(fetch(local_files_only=True))):
                return folder
        with hub.utils.disable_progress_bars():
            size = sum(file.file_size or 0 for file in fetch(dry_run=True))
        log.info("Downloading %s (%s MB), only this once...", name, f"{size / 1e6:,.0f}")
        return Path(fetch())
    except Exception as error:  # the hub passes on those of its HTTP client
        raise LmkitError(_why_not(name, error)) from error


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors"))


def _why_not(name: str, error: BaseException) -> str:
    cause = error.__cause__ or error if isinstance(error, errors.DryRunError) else error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if isinstance(cause, errors.HFValidationError) or status in (401, 403, 404):
        return (
            f"{name} is neither a folder nor a model that you may fetch from the Hugging Face hub"
        )
    return f"cannot download {name} ({_first_line(cause)}); check the network, or name a folder"


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Transformers keeps quiet, and whatever it raises over a model's files becomes one line."""
    settings = transformers.logging
    verbosity, has_bars = settings.get_verbosity(), settings.is_progress_bar_enabled()
    settings.set_verbosity(logging.CRITICAL)
    settings.disable_progress_bar()
    try:
        yield
    except (LmkitError, MemoryError):
        raise
    except Exception as error:
        raise LmkitError(f"cannot use {name} as a neural model: {_first_line(error)}") from error
    finally:
        settings.set_verbosity(verbosity)
        if has_bars:
            settings.enable_progress_bar()


def read(folder: Path) -> tuple[Any, Any]:
    """The network and its tokenizer."""
    if not (_has_weights(folder) and (folder / "config.json").is_file()):
        raise ValueError("it needs config.json, and weights in model.safetensors")
    described, _ = transformers.PreTrainedConfig.get_config_dict(folder, local_files_only=True)
    if not set(described.get("architectures") or ()) & {
        *MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values()
    }:
        raise ValueError("it is no causal language model that Transformers itself can run")
    config = transformers.AutoConfig.from_pretrained(folder, **_NO_CODE)
    # Without the processor's help, bfloat16 is slower than float32.
    is_halved = config.dtype == torch.bfloat16 and torch.cpu.get_capabilities().get("avx512_bf16")
    network, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder,
        dtype=torch.bfloat16 if is_halved else torch.float32,
        use_safetensors=True,
        output_loading_info=True,
        **_NO_CODE,
    )
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_NO_CODE)
    torch.set_num_threads(min(torch.get_num_threads(), thread_count()))
    return network, tokenizer
