import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lmkit.runtime import files

pytestmark = pytest.mark.slow

TEXT = "# Notes\f\u2028\n\n😀😀 Café: we will recieve `tty` letter.\n\n🎉 It is realy good.\n"


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_a_session_in_neovim(tmp_path, encoding):
    (tmp_path / "notes.md").write_text(TEXT)
    script = shutil.copy(Path(__file__).with_name("session.lua"), tmp_path)
    own = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "DATA", "STATE")}
    own |= {
        "PYTHON": sys.executable,
        "ENCODING": encoding,
        "LMKIT_CACHE": str(files.cache_folder()),
    }
    command = ["nvim", "--headless", "--clean", "-n", "notes.md", "-S", script]
    subprocess.run(command, cwd=tmp_path, env=os.environ | own, check=True, timeout=300)
    assert json.loads((tmp_path / "result.json").read_text()) == {
        "opened": ["recieve", "realy"],
        "fixed": ["realy"],
        "typed": ["realy", "peopel", "tomor"],
        "completed": ["realy", "peopel"],
        "added": ["peopel"],
        "status": 0,
    }
    expected = TEXT.replace("recieve", "receive")[:-1] + " The peopel left. See you tomorrow.\n"
    assert (tmp_path / "notes.md").read_text() == expected
    assert (tmp_path / ".lmkit.toml").read_text() == 'words = ["realy"]\n'
