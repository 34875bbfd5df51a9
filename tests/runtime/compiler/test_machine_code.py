import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lmkit

pytestmark = pytest.mark.slow

KERNEL = """
from lmkit.constant import STEP
from lmkit.runtime.kernels import kernel

@kernel
def step(number):
    return number + STEP
"""
PROGRAM = "from lmkit.stepping import step; print(step(1), step(0.5), len(step.stats.cache_hits))"


@pytest.fixture
def installation(tmp_path):
    """Just enough of lmkit to compile with, and a kernel that uses another module's constant."""
    package, ignored = tmp_path / "lmkit", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(lmkit.__file__).with_name("runtime"), package / "runtime", ignore=ignored)
    (package / "__init__.py").touch()
    (package / "stepping.py").write_text(KERNEL)
    (package / "constant.py").write_text("STEP = 1")
    return package


def run(package, cache, program=PROGRAM):
    settings = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings["LMKIT_CACHE"] = str(cache)
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, cwd=package.parent, env=settings, capture_output=True, text=True)
    return done.stdout.strip(), done.stderr


def test_code_is_reused_until_it_is_damaged_or_an_imported_module_changes(installation, tmp_path):
    assert run(installation, tmp_path) == ("2 1.5 0", "")
    damaged, _ = installation.glob("__pycache__/*.nbc")
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert run(installation, tmp_path) == ("2 1.5 1", "")
    (installation / "constant.py").write_text("STEP = 2")
    assert run(installation, tmp_path) == ("3 2.5 0", "")


def test_loading_does_not_import_what_compiled_the_callees(installation, tmp_path):
    searching = KERNEL.replace("number + STEP", "np.searchsorted(np.arange(9), number)")
    (installation / "stepping.py").write_text("import numpy as np" + searching)
    program = "import sys; from lmkit.stepping import step;"
    program += "print(step(3), 'numba.np.arraymath' in sys.modules)"
    assert run(installation, tmp_path, program) == ("3 True", "")
    assert run(installation, tmp_path, program) == ("3 False", "")


def test_an_installation_that_cannot_be_written_to_uses_the_cache_or_none(installation, tmp_path):
    (blocked := installation / "__pycache__").touch()  # a file stops root too, unlike permissions
    printed, said = run(installation, blocked / "cache")
    assert (printed, said.count("LMKIT_CACHE")) == ("2 1.5 0", 1)
    assert run(installation, tmp_path / "cache") == ("2 1.5 0", "")
    assert len(list(tmp_path.glob("cache/kernels/*/*.nbc"))) == 2


# An import, and the expression that reads `STEP` of lmkit/inner/constant.py through it.
WAYS = [
    ("from lmkit.inner.constant import STEP", "STEP"),
    ("from lmkit.inner.constant import (\n    STEP as SIZE,\n)", "SIZE"),
    ("from lmkit.inner.constant import *", "STEP"),
    ("from lmkit.inner import STEP", "STEP"),
    ("from lmkit.inner import constant", "constant.STEP"),
    ("from lmkit import inner", "inner.STEP"),
    ("import lmkit.inner.constant", "lmkit.inner.constant.STEP"),
    ("import lmkit.inner.constant as other", "other.STEP"),
    ("from .inner.constant import STEP", "STEP"),
    ("from . import inner", "inner.constant.STEP"),
    ("if True:\n    from lmkit.inner import STEP", "STEP"),
    ("STEP = __import__('importlib').import_module('lmkit.inner').STEP", "STEP"),
    ("from lmkit.inner.constant import called", "called()"),
    ("from lmkit.inner.constant import pasted", "pasted()"),
    ("from lmkit.inner.constant import by_default", "by_default()"),
    ("from lmkit.inner.constant import enclosed", "enclosed()"),
    ("from lmkit.inner.constant import ARRAY", "ARRAY[0]"),
    ("from lmkit.inner.constant import PAIR", "PAIR.first"),
    ("from lmkit.inner.constant import Size", "Size.STEP.value"),
    ("from lmkit.inner import STEP", "[STEP for _ in range(1)][0]"),
]
CONSTANTS = """
import collections, enum, numpy
from lmkit.runtime.kernels import inlined, kernel

STEP = {step}
ARRAY = numpy.array([STEP])
Pair = collections.namedtuple("Pair", {fields!r})
PAIR = Pair(first=STEP, second=0)
Size = enum.Enum("Size", dict(STEP=STEP))

@kernel
def called():
    return STEP

@inlined
def pasted():
    return {step}

@kernel
def by_default(step=STEP):
    return step

enclosed = (lambda step: kernel(lambda: step))(STEP)
"""
EVERY_WAY = f"""
import importlib
from lmkit.inner.constant import PAIR
from lmkit.fields import first
kernels = [importlib.import_module(f"lmkit.way{{n}}").step for n in range({len(WAYS)})]
print(*(step() for step in kernels), first(PAIR))
print(sum(len(each.stats.cache_hits) for each in [*kernels, first]))
"""


def test_a_changed_constant_reaches_a_kernel_however_it_is_imported(installation, tmp_path):
    def module(name, imports, function):
        text = f"from lmkit.runtime.kernels import kernel\n{imports}\n@kernel\ndef {function}\n"
        (installation / f"{name}.py").write_text(text)

    def results(step, fields, comment=""):
        (inner / "constant.py").write_text(comment + CONSTANTS.format(step=step, fields=fields))
        printed, said = run(installation, tmp_path, EVERY_WAY)
        assert not said
        *values, reused = map(int, printed.split())
        return values, reused

    (inner := installation / "inner").mkdir()
    (inner / "__init__.py").write_text("from lmkit.inner.constant import STEP")
    for number, (imports, expression) in enumerate(WAYS):
        module(f"way{number}", imports, f"step(): return {expression}")
    module("fields", "", "first(pair): return pair.first")

    count = len(WAYS) + 1
    assert results(1, "first second") == ([1] * count, 0)
    assert results(1, "first second", comment="# no change to the code\n") == ([1] * count, count)
    assert results(100, "second first") == ([100] * count, 0)


ACCESSOR = """
from lmkit.runtime.kernels import kernel, leaf
from lmkit.runtime.overriding import overridable

@overridable
@leaf
def size(layout):
    return {}

@kernel
def doubled(layout):
    return 2 * size(layout[0])
"""
OVERRIDE = """
import collections
from lmkit.accessor import size
from lmkit.runtime.kernels import leaf
from lmkit.runtime.overriding import overrides

Plain, Packed = (collections.namedtuple(name, "value") for name in ("Plain", "Packed"))

@overrides(size, Packed)
@leaf
def packed_size(layout):
    return {}
"""
BOTH_LAYOUTS = """
from lmkit.accessor import doubled, size
from lmkit.layouts import Packed, Plain
print(doubled((Plain(0),)), doubled((Packed(0),)), size(Packed(0)), len(doubled.stats.cache_hits))
"""


def test_a_changed_override_reaches_the_kernels_of_its_layout_only(installation, tmp_path):
    def results(default, override):
        (installation / "accessor.py").write_text(ACCESSOR.format(default))
        (installation / "layouts.py").write_text(OVERRIDE.format(override))
        return run(installation, tmp_path, BOTH_LAYOUTS)

    assert results(1, 2) == ("2 4 2 0", "")
    assert results(1, 2) == ("2 4 2 2", "")
    assert results(1, 30) == ("2 60 30 1", "")
    assert results(40, 30) == ("80 60 30 0", "")
