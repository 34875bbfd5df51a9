"""A hidden Markov model on one long sequence, beside both of hmmlearn's implementations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import lmkit
from benchmarks import harness
from benchmarks.harness import Bench, compare, medians, seconds

STEPS, SYMBOLS, ROUNDS = 100_000, 30, 5


def run(_bench: Bench) -> None:
    hmm = harness.peer("hmmlearn.hmm")
    for size in 4, 32:
        chain = lmkit.MarkovChain.random(size, SYMBOLS)
        observed = np.array(chain.generate(STEPS, seed=0)[1])[:, None]
        jobs: dict[str, Callable[[], object]] = {
            "score": partial(chain.score, observed),
            "predict_proba": partial(chain.posteriors, observed),
            "decode": partial(chain.decode, observed),
            "fit": partial(chain.refit, [observed], rounds=ROUNDS, tolerance=0),
        }
        for job, ours in jobs.items():
            ours()
            for way in "log", "scaling":
                works = [ours, partial(_theirs, hmm, chain, way, job, observed)][: 1 + bool(hmm)]
                with harness.one_thread():
                    times = medians(*(partial(seconds, work) for work in works), rounds=3)
                theirs = times[1] if hmm else None
                compare(f"{size} states: {job}", times[0], f"hmmlearn, {way}", theirs)


def _theirs(hmm: Any, chain: lmkit.MarkovChain, way: str, job: str, observed: np.ndarray) -> None:
    settings = {"n_iter": ROUNDS, "tol": -np.inf, "init_params": "", "implementation": way}
    model = hmm.CategoricalHMM(len(chain.states), n_features=SYMBOLS, **settings)
    model.startprob_, model.transmat_ = chain.start, chain.transitions.toarray()
    model.emissionprob_ = chain.emissions
    getattr(model, job)(observed)
