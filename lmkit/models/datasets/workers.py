"""Scores batches of documents in order, on threads or on a cluster."""

import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from lmkit.models.datasets.document_scorer import DocumentScorer, DocumentScores
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.parallel.cluster import connect
from lmkit.runtime.parallel.threads import in_order
from lmkit.text.corpus.batches import Batch

Results: TypeAlias = Iterator[tuple[Batch, list[DocumentScores]]]
_Map: TypeAlias = Callable[[Iterable[list[str]]], Iterator[list[DocumentScores]]]


@contextmanager
def scoring(scorer: DocumentScorer, batches: Iterable[Batch], address: Any) -> Iterator[Results]:
    """On a cluster the scorer is a plugin, which Dask gives once to each worker, late ones too."""
    if not address:
        yield _paired(partial(in_order, scorer), batches)
        return
    with connect(address) as cluster:
        import distributed

        plugin, name = distributed.WorkerPlugin(), f"lmkit-{secrets.token_hex(8)}"
        plugin.scorer = scorer
        cluster.client.register_plugin(plugin, name=name)
        try:
            yield _paired(partial(cluster.in_order, partial(_score_on_worker, name)), batches)
        finally:
            cluster.client.unregister_worker_plugin(name)


def _score_on_worker(plugin: str, texts: list[str]) -> list[DocumentScores]:
    import distributed

    return distributed.get_worker().plugins[plugin].scorer(texts)


def _paired(score: _Map, batches: Iterable[Batch]) -> Results:
    """Reading runs ahead, so its error waits its turn: the shards before it must be finished."""
    waiting, failures = deque[Batch](), list[LmkitError]()

    def texts() -> Iterator[list[str]]:
        try:
            for batch in batches:
                waiting.append(batch)
                yield batch.texts
        except LmkitError as error:
            failures.append(error)

    for scores in score(texts()):
        yield waiting.popleft(), scores
    if failures:
        raise failures[0]
