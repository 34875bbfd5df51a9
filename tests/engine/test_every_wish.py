"""No wish is answered with None, and none is deaf to Ctrl-C."""

import itertools
import signal
import threading
import time

import numpy as np
import pytest

import lmkit
from lmkit.engine.markov.stationary import Stationary
from lmkit.engine.query import Best, Estimates, Joint, Marginals, Probability, Query, Samples
from lmkit.engine.sequences.lattice import EMPTY, Lattice
from lmkit.runtime.errors import QueryTooLargeError
from lmkit.runtime.parallel.threads import interruptibly

LATTICE = Lattice(*map(np.array, ([0], [1], [0, 2], [3, 4], [1.0, 1.0])))
WITH_A_GAP = LATTICE._replace(word=np.array([4, EMPTY]))
STEPS = [[3, 4], [range(3, 6), 4], [3, range(3, 6)], [range(6)] * 2]
LATTICES = [LATTICE, WITH_A_GAP]
ANSWERS = [
    *itertools.product(STEPS + LATTICES, [Probability(), Marginals(), Best(2), Samples(2)]),
    *itertools.product(STEPS, [Marginals(("W1",)), Joint(("W1",))]),
    *itertools.product(LATTICES, [Marginals(("options",))]),
]
KINDS = {Probability: float, Marginals: dict, Joint: np.ndarray, Best: list, Samples: dict}
ONLY = "answers Probability, Marginals, Best or Samples"
REFUSALS = [
    *itertools.product(STEPS + LATTICES, [Estimates((("W1",),)), Stationary(), "best"], [ONLY]),
    *itertools.product(STEPS, [Marginals(("nothing",))], ["nothing"]),
    *itertools.product(STEPS, [Joint(("W1", "W1"))], ["each once"]),
    *itertools.product(LATTICES, [Marginals(("W1",))], ["no fixed variables"]),
    *itertools.product(LATTICES, [Joint(("W1",))], [ONLY]),
]


@pytest.fixture(scope="module")
def model():
    return lmkit.train(["a b c", "b a", "c c a"])


@pytest.fixture(params=[None, 3])
def chain(model, request):
    return model.chain.with_beam(request.param) if request.param else model.chain


@pytest.mark.parametrize(("evidence", "wish"), ANSWERS)
def test_a_chain_answers(chain, evidence, wish):
    answers = [Query(chain, evidence, wish).run(), *Query(chain, [evidence] * 2, wish).run()]
    assert list(map(type, answers)) == [KINDS[type(wish)]] * 3


@pytest.mark.parametrize(("evidence", "wish", "cause"), REFUSALS)
def test_a_refusal_names_its_cause(chain, evidence, wish, cause):
    with pytest.raises(lmkit.LmkitError, match=cause):
        Query(chain, evidence, wish).run()


@pytest.mark.parametrize(("wish", "count"), list(itertools.product([Best, Samples], [0, -1, 1.5])))
def test_a_count_is_positive(wish, count):
    with pytest.raises(lmkit.LmkitError, match="from 1 up"):
        wish(count)


def test_a_huge_count_is_answered_or_refused(model):
    assert len(model.fill("_ _", k=10**30)) == 9
    with pytest.raises(QueryTooLargeError, match="fewer"):
        model.fill("_ " * 20, k=10**6)
    with pytest.raises(QueryTooLargeError, match="fewer"):
        Query(model.chain, [range(6)], Samples(10**15)).run()


def test_ctrl_c_is_heard_while_a_kernel_runs(request):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))

    def deaf():
        signal.pthread_kill(main, signal.SIGINT)
        time.sleep(3)

    main, start = threading.get_ident(), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        interruptibly(deaf)
    assert time.monotonic() - start < 2


@pytest.mark.parametrize("hidden", [1, 2])
@pytest.mark.parametrize("weight", [np.nan, np.inf, -9.0])
def test_an_absurd_likelihood_is_refused(model, hidden, weight):
    with pytest.raises(lmkit.LmkitError, match="finite"):
        Query(model.chain, [np.array([1, 1, 1, 1, 1, weight])] * hidden, Best()).run()
