"""Examples for the kernels that `lmkit prepare` leaves out, or gives too much work to interpret."""

import contextlib
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

import lmkit
from lmkit.assist import training
from lmkit.channel.ctc import decoder
from lmkit.cli import run
from lmkit.engine.chain import network as chains
from lmkit.engine.general import ordering
from lmkit.engine.lda import sampling
from lmkit.engine.noisy_or import network as noisy_or
from lmkit.engine.query import Marginals, Query, Samples
from lmkit.engine.sequences import machine
from lmkit.engine.sequences.lattice import EMPTY, Lattice
from lmkit.runtime import files
from lmkit.runtime.kernels import read_only

TEXTS = ["how can i phone my phone", "i can phone you", "my phone is new", "we bake bread"] * 4


def language_models() -> None:
    trained = lmkit.train(TEXTS)
    probing = lmkit.load(files.shipped("kenlm-probing.gz"))
    for lm in trained, trained.in_layout(compact=True), probing:
        lm.score("i can phone you")
        lm.predict("i can")
        with patch.object(chains, "MANY_WORDS", 0):
            lm.predict("i can", k=2)
        _, state = lm.decoder.advance(lm.decoder.start, "i")
        lm.decoder.advance_many([state], [4])
        like_kenlm = lmkit.kenlm.Model(lm)
        like_kenlm.score("i can phone you")
        list(like_kenlm.full_scores("i can phone you"))
        like_kenlm.BaseFullScore(lmkit.kenlm.State(), "i", lmkit.kenlm.State())
    lmkit.mix(trained, lmkit.train(TEXTS[:2]), weights=[0.5, 0.5])


def sequences() -> None:
    chain = lmkit.train(TEXTS).chain
    lattice = Lattice(*map(np.array, ([0], [1], [0, 2], [4, EMPTY], [0.3, 0.7])))
    for evidence in [range(3, 9)] * 3, lattice:
        for wish in Marginals(), Samples(5, seed=0):
            Query(chain, evidence, wish).run()
    machine.step(lattice, np.arange(2), 4, np.empty(2, np.int64), 0.0)  # the default, for any tuple

    frames = np.log(np.random.default_rng(0).dirichlet([0.1] * 4, 12))
    with patch.multiple(decoder, WINDOW=10, CUT=(5, 8)):
        lmkit.CtcDecoder(list("_ ab"), None).decode(frames)


def hidden_markov_models() -> None:
    chain = lmkit.MarkovChain.random(3, "abc", seed=0)
    unlikely = np.array([[0, -900, -800], [-900, 0, -800], [-800, -900, 0]], float)
    stuck = lmkit.MarkovChain(np.eye(3), start=[0.2, 0.3, 0.5])
    for model, observed, log in (chain, list("abca"), False), (stuck, unlikely, True):
        model.decode(observed, log=log)
        model.posteriors(observed, log=log)
        model.sample(observed, seed=0, log=log)


def networks() -> None:
    builder = lmkit.NetworkBuilder().boolean("alone", 0.5).boolean("v0", 0.3)
    for i in range(1, 6):
        builder.boolean(f"v{i}", [1e-30, 0.9], f"v{i - 1}")
    network = builder.boolean("sure", [0, 0.7], "alone").build()
    with patch.object(ordering, "MANY_VARIABLES", 0):
        network.query("v0", {"v5": "true", "sure": "true"})
    with patch.object(ordering, "ATTEMPT_COST", 0):
        network.query("v0", {"v5": "true"})


def models_of_documents() -> None:
    # The second item is so unlikely under one cause that the particles are drawn anew.
    emissions = read_only(np.array([[1, 1, 1], [1, 1e-6, 1e-6]], np.float32))
    uniforms = read_only(np.random.default_rng(0).random(1024, np.float32))
    sampling.log_probability(emissions, 0.01, np.arange(2, dtype=np.int32), uniforms)
    with patch.multiple(noisy_or, EXACT_WORK=0, MOST_SWEEPS=10):
        lmkit.ConceptModel.train(TEXTS * 4, concepts=2).infer("phone bread")
    with patch.object(training, "LEAST_STEPS", 1):
        lmkit.HelpFinder.train([("call", "phone a friend"), ("bake", "make some bread")])
    lmkit.Grammar.train(["(S (NP (N dogs)) (VP (V chase) (N cats)))"]).parse("dogs chase cats")


def checking() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("a.py").write_text("recieve = 'a1b2c3d4e5f6a7b8'\n")
        run(["check", "a.py"])


EXAMPLES = language_models, sequences, hidden_markov_models, networks, models_of_documents, checking
