import numpy as np
import pytest

from english.tables import MAKERS
from lmkit.channel.lexicon import usage
from lmkit.formats.cache import shipped

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", MAKERS)
def test_the_shipped_tables_are_what_the_code_would_work_out(name):
    """If not, run `python -m english.tables` in scripts/."""
    made, kept = MAKERS[name]().arrays, shipped(name).arrays
    assert made.keys() == kept.keys()
    for key, array in made.items():
        assert (array.dtype, array.shape) == (kept[key].dtype, kept[key].shape), key
        if array.dtype.kind == "f":  # logarithms differ in their last bit between processors
            assert np.allclose(array, kept[key], rtol=1e-6, atol=0), key
        else:
            assert np.array_equal(array, kept[key]), key


def test_the_shipped_hash_table_finds_every_word_of_other_projects():
    words = usage.Usage.from_contents(shipped(usage.FILE)).words
    assert words.look_up(words.words).tolist() == list(range(len(words)))
