import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("LMKIT_COMPILE", "always")  # or which tier a test meets would be chance

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        has_data = "data" in item.fixturenames and "data" not in parameters
        if has_data or {"browser", "firefox", "tab"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    """The folder of other people's test data, which lies beside the checkout if anywhere."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the test data in ../shared/data")
    return folder


@pytest.fixture
def saved(tmp_path):
    """The bytes of a model's file."""

    def save(model):
        model.save(tmp_path / "model.lm")
        return (tmp_path / "model.lm").read_bytes()

    return save
