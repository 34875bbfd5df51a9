"""Runs another CTC decoder, in the peers' own environment, as pyctcdecode needs NumPy 1.26.

It reads a job as JSON, and writes for each of its settings the transcripts and the times.
"""

import importlib
import itertools
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Decode = Callable[[np.ndarray], str]
Build = Callable[..., Decode]


def utterances(path: Path) -> tuple[list[str], list[np.ndarray], list[str]]:
    """The labels, each utterance's frames in single precision, and what was said."""
    with np.load(path) as data:
        frames = data["log_probs"].astype(np.float32)
        many = [frames[start:end] for start, end in itertools.pairwise(data["offsets"])]
        return data["labels"].tolist(), many, data["texts"].tolist()


def like_pyctcdecode(module: str, labels: list[str], model: str, words: list[str]) -> Build:
    """These load the model as they build a decoder, so that time is not one to compare."""
    written = [{"<pad>": "", "|": " ", "<unk>": "⁇"}.get(label, label) for label in labels]
    library = importlib.import_module(module)

    def build(weight: float, bonus: float, unknown: float, beam: int) -> Decode:
        decoder = library.build_ctcdecoder(written, model, words, weight, bonus, unknown)
        return partial(decoder.decode, beam_width=beam)

    return build


def flashlight(labels: list[str], model: str, words: list[str]) -> Build:
    """Its lexicon decoder, set up as torchaudio does."""
    from flashlight.lib.text import decoder as library
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    lm = KenLM(model, Dictionary([*words, "<unk>"]))
    columns = {label: column for column, label in enumerate(labels)}
    blank, space = columns["<pad>"], columns["|"]

    def build(weight: float, bonus: float, beam: int, threshold: float, log_add: bool) -> Decode:
        trie, start = library.Trie(len(labels), space), lm.start(False)
        for number, word in enumerate(words):
            trie.insert([*map(columns.get, word), space], number, lm.score(start, number)[1])
        trie.smear(library.SmearingMode.MAX)
        options = library.LexiconDecoderOptions(
            beam,
            len(labels),
            threshold,
            weight,
            bonus,
            -np.inf,
            0,
            log_add,
            library.CriterionType.CTC,
        )
        decoder = library.LexiconDecoder(options, trie, lm, space, blank, len(words), [], False)

        def decode(frames: np.ndarray) -> str:
            best = decoder.decode(frames.ctypes.data, *frames.shape)[0]
            return " ".join(words[number] for number in best.words if number >= 0)

        return decode

    return build


PEERS = {
    "pyctcdecode": partial(like_pyctcdecode, "pyctcdecode"),
    "ctc-beam-decoder": partial(like_pyctcdecode, "ctc_beam_decoder"),
    "flashlight-text": flashlight,
}


def answer(job: dict[str, Any]) -> list[dict[str, Any]]:
    sets = {name: utterances(Path(path)) for name, path in job["sets"].items()}
    [labels] = {tuple(labels) for labels, _, _ in sets.values()}
    build = PEERS[job["peer"]](list(labels), job["model"], Path(job["words"]).read_text().split())
    runs = []
    for setting in job["settings"]:
        start = time.perf_counter()
        decode = build(**setting)
        runs.append(run := {"ready": time.perf_counter() - start, "texts": {}, "seconds": {}})
        for name, (_, many, _) in sets.items():
            chosen = many[: len(many) // 2] if job["first_half"] else many
            start = time.perf_counter()
            run["texts"][name] = [decode(frames) for frames in chosen]
            run["seconds"][name] = time.perf_counter() - start
    return runs


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
