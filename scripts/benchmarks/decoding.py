"""CTC decoding of real speech, beside pyctcdecode, ctc-beam-decoder and flashlight-text.

All share one 4-gram, and each has one setting for both sets. Weights were chosen on the first half
of each set, so the second has its own figures. `python -m benchmarks.decoding DATA WORK` repeats the
search for the peers.
"""

import itertools
import json
import re
import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nltk.metrics.distance import edit_distance, edit_distance_align

import lmkit
from benchmarks import decoding_peers
from benchmarks.harness import (
    Bench,
    compare,
    medians,
    one_thread,
    process,
    report,
    seconds,
    verdict,
)

SETS = "learners", "timit"
MOST_ERRORS = {"4-gram": (37.5, 8.8), "english": (36.5, 8.5)}
FASTER = {"pyctcdecode": None, "ctc-beam-decoder": 6, "flashlight-text": 20}
SURE = 0.9
BEAMS = 10, 25, 50, 100, 200, 400, 1000
REQUIREMENTS = "pyctcdecode==0.5.0 kenlm ctc-beam-decoder==0.2.0 flashlight-text==0.0.7".split()

# The best of GRIDS. ctc-beam-decoder is a port of pyctcdecode, and takes its place in the search.
_PORTED = {"weight": 0.7, "bonus": 0, "unknown": -10, "beam": 100}
SETTINGS: dict[str, dict[str, Any]] = {
    "pyctcdecode": _PORTED,
    "ctc-beam-decoder": _PORTED,
    "flashlight-text": {"weight": 2.5, "bonus": -1, "log_add": True, "beam": 100, "threshold": 25},
}
GRIDS = {
    "ctc-beam-decoder": {
        "weight": (0.3, 0.5, 0.7, 0.9, 1.1),
        "bonus": (-3, -1.5, 0, 1.5),
        "unknown": (-10, -20),
    },
    "flashlight-text": {"weight": (2, 2.5, 3), "bonus": (-3, -2, -1, 0), "log_add": (False, True)},
}
CURVES = {
    "pyctcdecode": [{"beam": 10}, {}],
    "ctc-beam-decoder": [{"beam": 10}, {"beam": 30}, {}, {"beam": 300}],
    "flashlight-text": [{"beam": beam, "threshold": 15} for beam in (10, 30, 100, 300)] + [{}],
}


class Run(NamedTuple):
    """A decoder's work on each set."""

    texts: dict[str, list[str]]
    seconds: dict[str, float]
    ready: float = 0  # the seconds from a loaded model to a decoder


class Speech:
    def __init__(self, bench: Bench) -> None:
        self.paths = {name: bench.data / f"speech/{name}.dev.npz" for name in SETS}
        self.frames, self.said = {}, {}
        for name, path in self.paths.items():
            self.labels, self.frames[name], self.said[name] = decoding_peers.utterances(path)

    def decoded(self, decoder: "lmkit.CtcDecoder") -> Run:
        run = Run({name: [] for name in SETS}, {})
        for name, many in self.frames.items():
            texts = (decoder.decode(frames).text for frames in many)
            run.seconds[name] = seconds(partial(run.texts[name].extend, texts))
        return run

    def errors(self, run: Run, name: str, start: int = 0) -> float:
        """All the edits over all the words, in percent, from one utterance on."""
        pairs = list(zip(self.said[name], run.texts[name], strict=False))[start:]
        edits = sum(edit_distance(said.split(), heard.split()) for said, heard in pairs)
        return 100 * edits / sum(len(said.split()) for said, _ in pairs)


class Peers:
    def __init__(self, bench: Bench, speech: Speech) -> None:
        self.speech, self.model = speech, bench.work / "everyday4.arpa"
        self.words, self.python = bench.work / "everyday4.words", bench.work / "peers/bin/python"
        lm = four_gram(bench)
        if not self.model.exists():
            lm.save(self.model)
        self.words.write_text("\n".join(word for word in lm.vocabulary if word[0] != "<"))
        binary = self.model.with_suffix(".bin")
        if not binary.exists() and shutil.which("build_binary"):
            process("build_binary", self.model, binary)
        self.model = binary if binary.exists() else self.model
        if not self.python.exists():
            subprocess.run([sys.executable, "-m", "venv", self.python.parents[1]], check=True)
        for requirement in REQUIREMENTS:  # one at a time, as some lack wheels for some systems
            install = [self.python, "-m", "pip", "install", requirement]
            subprocess.run(install, capture_output=True)

    def runs(self, peer: str, changes: list[dict[str, Any]], first_half: bool = False) -> list[Run]:
        """A run for each change to the peer's setting; none if the peer is missing."""
        job = {
            "peer": peer,
            "model": self.model,
            "words": self.words,
            "sets": self.speech.paths,
            "settings": [SETTINGS[peer] | change for change in changes],
            "first_half": first_half,
        }
        command = [self.python, "-I", decoding_peers.__file__]
        done = subprocess.run(
            command, input=json.dumps(job, default=str), capture_output=True, text=True
        )
        if done.returncode and "ModuleNotFoundError" not in done.stderr:
            raise RuntimeError(done.stderr)
        return [Run(**run) for run in json.loads(done.stdout or "[]")]


def four_gram(bench: Bench) -> "lmkit.NgramModel":
    """Of `everyday` as the recognizer would write it: in capitals, with no marks but apostrophes."""
    path = bench.work / "everyday4.lm"
    if not path.exists():
        text = bench.unpacked("text/everyday.txt.xz").read_text("utf-8").upper().replace("’", "'")
        lines = (" ".join(re.findall(r"[A-Z]+(?:'[A-Z]+)*", line)) for line in text.split("\n"))
        lmkit.train(filter(None, lines), order=4, pretokenized=True).save(path)
    return lmkit.load(path)


def run(bench: Bench) -> None:
    speech = Speech(bench)
    peers, lm = Peers(bench, speech), four_gram(bench)
    decoder = lmkit.CtcDecoder(speech.labels, lm)
    speech.decoded(decoder)  # compiles
    turns: dict[str, list[Run]] = {name: [] for name in ("lmkit", *SETTINGS)}
    for _ in range(3):
        with one_thread():
            turns["lmkit"].append(speech.decoded(decoder))
        for peer in SETTINGS:
            turns[peer] += peers.runs(peer, [{}])
    accuracy(speech, decoder, turns)
    speed(bench, speech, decoder, turns)
    curve(speech, lm, peers)


def accuracy(speech: Speech, decoder: "lmkit.CtcDecoder", turns: dict[str, list[Run]]) -> None:
    decoders = {
        "no model": lmkit.CtcDecoder(speech.labels, None),
        "4-gram": decoder,
        "english": lmkit.CtcDecoder(speech.labels, "english"),
    }
    runs = {model: speech.decoded(each) for model, each in decoders.items()}
    runs |= {peer: turns[peer][0] for peer in SETTINGS if turns[peer]}
    for (at, name), (who, run) in itertools.product(enumerate(SETS), runs.items()):
        whole, aside = (speech.errors(run, name, at) for at in (0, len(speech.said[name]) // 2))
        target = verdict(whole, at_most=MOST_ERRORS[who][at]) if who in MOST_ERRORS else ""
        report(f"word errors, {name}: {who}", f"{whole:.2f}%", f"second half {aside:.2f}%", target)
    for name, model in itertools.product(SETS, MOST_ERRORS):
        posteriors(speech, name, model, decoders[model])


def posteriors(speech: Speech, name: str, model: str, decoder: "lmkit.CtcDecoder") -> None:
    sure, count = [], 0
    for said, heard in zip(
        speech.said[name], decoder.decode_batch(speech.frames[name]), strict=True
    ):
        right = matches(said.split(), [word.text for word in heard.words])
        sure += [at in right for at, word in enumerate(heard.words) if word.probability >= SURE]
        count += len(heard.words)
    share, job = 100 * statistics.mean(sure), f"right at {SURE} or more, {name}: {model}"
    report(job, f"{share:.1f}%", f"of {len(sure):,} in {count:,} words", verdict(share, 90))


def matches(said: list[str], heard: list[str]) -> set[int]:
    """The places of the heard words that an alignment with the fewest edits leaves as they are."""
    steps = itertools.pairwise(edit_distance_align(said, heard))
    return {j for (i, j), after in steps if after == (i + 1, j + 1) and said[i] == heard[j]}


def speed(
    bench: Bench, speech: Speech, decoder: "lmkit.CtcDecoder", turns: dict[str, list[Run]]
) -> None:
    def median(who: str, name: str) -> float | None:
        return statistics.median(run.seconds[name] for run in turns[who]) if turns[who] else None

    for name, (peer, faster) in itertools.product(SETS, FASTER.items()):
        ours, theirs = median("lmkit", name), median(peer, name)
        compare(f"one thread, {name}", ours, peer, theirs, faster=faster)

    def on_all() -> float:
        return seconds(lambda: decoder.decode_batch(speech.frames["learners"]))

    one, two = medians(one_thread()(on_all), on_all, rounds=9)
    compare("decode_batch on both cores, learners", two, "one thread", one, faster=1.8)

    def readying() -> float:
        lm, first = four_gram(bench), speech.frames["timit"][0][:1]  # so that nothing is put off
        return seconds(lambda: lmkit.CtcDecoder(speech.labels, lm).decode(first))

    theirs = [run.ready for run in turns["flashlight-text"]]
    its = statistics.median(theirs) if theirs else None
    compare(
        "from a loaded model to a decoder", *medians(readying), "flashlight-text", its, faster=1
    )


def curve(speech: Speech, lm: "lmkit.NgramModel", peers: Peers) -> None:
    """Errors against time, on one thread."""

    def point(who: str, change: dict[str, Any], run: Run) -> None:
        first, second = (
            f"{name} {speech.errors(run, name):.2f}% {run.seconds[name]:.3g} s" for name in SETS
        )
        report(f"curve: {who}", first, second, described(change))

    with one_thread():
        for beam in BEAMS:
            decoder = lmkit.CtcDecoder(speech.labels, lm, beam=beam)
            point("lmkit", {"beam": beam}, speech.decoded(decoder))
    for peer, changes in CURVES.items():
        for change, run in zip(changes, peers.runs(peer, changes), strict=False):
            point(peer, {"beam": SETTINGS[peer]["beam"]} | change, run)


def described(setting: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in setting.items())


def search(bench: Bench) -> None:
    """Each peer's best settings, by the mean of the error rates on the sets' first halves."""
    speech = Speech(bench)
    peers = Peers(bench, speech)
    for peer, grid in GRIDS.items():
        changes = [dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values())]
        runs = peers.runs(peer, changes, first_half=True)
        errors = [[speech.errors(run, name) for name in SETS] for run in runs]
        for rates, change in sorted(zip(errors, changes, strict=False), key=lambda x: sum(x[0]))[
            :8
        ]:
            report(peer, "; ".join(f"{rate:.2f}%" for rate in rates), described(change))


if __name__ == "__main__":
    search(Bench(*map(Path, sys.argv[1:])))
