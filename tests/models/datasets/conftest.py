import pytest

import lmkit


@pytest.fixture(scope="session")
def models():
    return {
        "en": lmkit.train(["the cat sat on the mat", "the dog sat on the cat"]),
        "de": lmkit.train(["die katze sitzt auf der matte", "der hund sitzt auf der katze"]),
    }
