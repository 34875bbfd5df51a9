"""The weights for models of frequency lists. `scripts/fitting/lists.py` makes them."""

from functools import cache

from lmkit.channel.corrector.evidence.features import Weights, shipped_weights
from lmkit.text.tokens.word_list import shipped_lines

FILE = "list-weights.tsv"


@cache
def list_weights() -> dict[str, Weights]:
    """Without a dictionary, and with one. A feature that the file lacks is weighed as for `other`."""
    (_, *uses), *rows = (line.split("\t") for line in shipped_lines(FILE))
    found = {}
    for place, use in enumerate(uses):
        named = {name: float(cells[place]) for name, *cells in rows}
        power = named.pop("inverse_temperature")
        found[use] = shipped_weights()["other"].but(**named)._replace(inverse_temperature=power)
    return found
