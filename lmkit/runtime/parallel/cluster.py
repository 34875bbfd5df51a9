"""Runs independent tasks on a Dask cluster. A task whose worker dies is run again on another."""

import logging
import pkgutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import metadata
from types import SimpleNamespace
from typing import Any, TypeVar

from lmkit.runtime.errors import LmkitError, needing
from lmkit.runtime.parallel.threads import results_in_order
from lmkit.runtime.progress import log

Result = TypeVar("Result")

LOCAL = "local"
PATIENCE = 20  # seconds to wait for an answer, or for a worker when there is none


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._checked: set[str] = set()

    @property
    def threads(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """A future, which may be an argument of a later task. Its result stays on the workers.

        Arguments go through the scheduler, which keeps them to run the task again if need be.
        """
        return self.client.submit(work, *arguments, pure=False)

    def results(self, futures: Iterable[Any]) -> Iterator[Any]:
        """The result of each future in order, while only a few later ones are being worked on."""
        watched: Any = (SimpleNamespace(result=partial(self._result, each)) for each in futures)
        return results_in_order(watched, 2 * self.threads)

    def _result(self, future: Any) -> Any:
        """Checks the workers while it waits, as Dask would wait forever if all had died."""
        while not future.done():
            try:
                future.exception(timeout=1)
            except TimeoutError:
                self.check_workers()
        return future.result()

    def check_workers(self) -> None:
        """Require some workers, each with this machine's versions of Dask and lmkit."""
        if not self.client.nthreads():
            try:
                self.client.wait_for_workers(1, timeout=PATIENCE)
            except TimeoutError:
                raise LmkitError(
                    f"the cluster has had no worker for {PATIENCE} seconds; start some, or see in "
                    "their logs why they died or could not join"
                ) from None
        if new := self.client.nthreads().keys() - self._checked:
            _check_software(
                "worker", partial(self.client.run, workers=list(new), on_error="return")
            )
            self._checked |= new

    def check_scheduler(self) -> None:
        """Require the same versions of the scheduler, as it unpickles the tasks."""

        def run(*call: Any, **settings: Any) -> dict[str, Any]:
            try:
                answer = self.client.run_on_scheduler(*call, **settings)
            except ImportError as error:
                answer = error
            return {self.client.scheduler.address: answer}

        _check_software("scheduler", run)

    def in_order(self, work: Callable[[Any], Result], items: Iterable[Any]) -> Iterator[Result]:
        """As `threads.in_order`, on the workers."""
        return self.results(self.submit(work, item) for item in items)


@contextmanager
def connect(address: Any) -> Iterator[Cluster]:
    """Connect to a scheduler's address, to a `distributed.Client`, or to a new cluster for "local"."""
    with needing("Dask", extra="cluster"):
        import distributed

    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # see `submit` for why it is
        if isinstance(address, distributed.Client):
            client = address
        else:
            try:
                target = stack.enter_context(_local()) if address == LOCAL else address
                client = stack.enter_context(distributed.Client(target, timeout=PATIENCE))
            except (OSError, ValueError, TypeError) as error:
                raise LmkitError(
                    f"cannot use the cluster at {address}: {error}; give the address of a running "
                    f"Dask scheduler with workers, or {LOCAL}"
                ) from error
        try:
            cluster = Cluster(client)
            cluster.check_scheduler()
            cluster.check_workers()
            yield cluster
        except distributed.KilledWorker as error:
            raise LmkitError("a task killed several workers; give them more memory") from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise LmkitError(f"the cluster was lost: {error}") from error


def _check_software(role: str, run: Callable[..., dict[str, Any]]) -> None:
    """Only functions of the standard library are sent, as a machine may have no others."""
    remedy = "install the same lmkit[cluster] on every machine"
    for library, function, argument in (
        ("Dask", pkgutil.resolve_name, "distributed:__version__"),
        ("lmkit", pkgutil.resolve_name, "lmkit:__name__"),
        ("lmkit", metadata.version, "lmkit"),
    ):
        try:
            answers = run(function, argument, callback_timeout=PATIENCE)
        except TimeoutError:
            raise LmkitError(f"a {role} does not answer, as with an older Dask; {remedy}") from None
        for address, answer in answers.items():
            if isinstance(answer, (OSError, metadata.PackageNotFoundError)):
                continue  # it has just died, or it runs lmkit from a folder
            if isinstance(answer, Exception):
                raise LmkitError(f"the {role} at {address} lacks {library} ({answer}); {remedy}")
            if answer != (own := function(argument)):
                raise LmkitError(
                    f"the {role} at {address} runs {library} {answer}, and not {own}; {remedy}"
                )


def _local() -> Any:
    import distributed

    log.info("Starting a cluster on this machine...")
    return distributed.LocalCluster(
        host="127.0.0.1", threads_per_worker=1, dashboard_address=None, silence_logs=logging.ERROR
    )
