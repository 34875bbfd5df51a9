"""Runs the suites. Each is a module of this package with a function `run(bench)`."""

import importlib
import tempfile
from pathlib import Path

import click

from benchmarks.harness import Bench

SUITES = """
    ngrams workbench datasets filtering new_words spelling checking repositories rewriting
    keystrokes search_box networks decoding ranking helping topics concepts parsing markov serving
    first_run languages growth
""".split()
LARGE = ["large_ranking", "neural", "scale"]
DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES + LARGE))
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA)
@click.option("--work", type=click.Path(path_type=Path), help="Keep the files made here.")
def main(suites: tuple[str, ...], data: Path, work: Path | None) -> None:
    """Time lmkit beside its peers, in the suites named, or in all but the three large ones."""
    with tempfile.TemporaryDirectory(prefix="lmkit-bench-") as scratch:
        folder = work or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for suite in suites or SUITES:
            print(f"\n== {suite}", flush=True)
            importlib.import_module(f"benchmarks.{suite}").run(Bench(data, folder))


main(prog_name="scripts/bench")
