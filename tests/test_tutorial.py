from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow


def test_the_tutorial_runs_and_shows_its_results(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "docs/tutorial.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    shown = [
        output.data
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "data" in output
    ]
    assert not [each for each in shown if " at 0x" in each["text/plain"]]
    assert sum("image/svg+xml" in each for each in shown) == 6
    assert "phome</del>" in shown[-1]["text/html"]
