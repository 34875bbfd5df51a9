"""Reads the k best assignments out of the tables that elimination by maximum leaves behind."""

import numpy as np

from lmkit.engine.general.schedule import FACTOR, MESSAGE, Schedule


def best_assignments(
    schedule: Schedule, sizes: np.ndarray, log_values: np.ndarray, workspace: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Up to k rows of states by variable, best first, and log10 of how far each trails the best.

    Variables are assigned in the reverse of their elimination. The messages tell exactly how well a
    partial assignment can end, so keeping only the k most promising loses none of the k best.
    """
    tables = schedule.tables

    def look_up(index: int, beam: np.ndarray, variable: int) -> np.ndarray:
        """A table's entry for each assignment (rows) and state of the open variable (columns)."""
        table = tables[index]
        scope = schedule.scopes[index, : table["width"]]
        strides = schedule.strides[index, : table["width"]]
        rows = table["start"] + beam[:, scope] @ strides  # the open variable is still at state 0
        columns = np.arange(sizes[variable]) * strides[scope == variable].sum()
        home = log_values if table["kind"] <= FACTOR else workspace
        return home[rows[:, None] + columns]

    beam, losses = np.zeros((1, len(sizes)), np.int64), np.zeros(1)
    for message in tables[tables["kind"] == MESSAGE][::-1]:
        variable = message["owner"]
        scores = look_up(message["left"], beam, variable)
        scores += look_up(message["right"], beam, variable)
        extended = (losses[:, None] + (scores.max(axis=1, keepdims=True) - scores)).ravel()
        chosen = np.argsort(extended, kind="stable")[: min(k, len(extended))]
        chosen = chosen[extended[chosen] < np.inf]
        origins, states = np.divmod(chosen, sizes[variable])
        losses = extended[chosen]
        if not np.array_equal(origins, np.arange(len(beam))):  # a copy takes a pass over them all
            beam = beam[origins]
        beam[:, variable] = states
    return beam, losses


def decoding_bytes(sizes: np.ndarray, hidden: np.ndarray, k: int) -> float:
    """The memory that k assignments to the hidden variables take, to find and to return."""
    worlds = 2.0 ** min(float(np.log2(sizes[hidden]).sum()), 1000)
    # A row of the beam twice and a dict; for each extension, a few numbers.
    return min(k, worlds) * (64.0 * len(sizes) + 40.0 * int(sizes.max(initial=1)) + 300)
