"""Small examples that between them reach the kernels of every command, with every type of argument.

Numba compiles on one core, so each part has a process of its own. The longest parts come first.
"""

import contextlib
import os
import shlex
import string
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

_QUERIES = """
    score -m {0} "I can phone you."
    score -m {0} --explain "I can phone you."
    score -m {0} --summary -i notes.txt
    score -m {0} -i notes.jsonl -o scored.jsonl
    fill -m {0} "I can _"
    fill -m {0} "I _ phone"
    generate -m {0}
    decode -m {0} heard.npz
    decode -m {0} heard.npz -k 2 --words words.txt
    info {0}
"""
_BLANKS = 'fill -m {0} --explain "I _ _ my ph_"\n'
_LISTING = "list -m {0}\nconvert {0} listed.arpa\n"
_CHANNEL = """
    correct -m {0} "How can I phome myphoen, Zorblat? A apple is is new."
    check -m {0} notes.txt themes.txt typos.md --words words.txt
    suggest -m {0} "how can I pho"
    suggest -m {0} "Ask Zorb to phone you, and ask Zorb "
    suggest -m {0} --words words.txt "how can I "
    suggest -m {0} --keypad 4663 "I am going "
"""
_ENTRIES = 'suggest -m {0} --whole "how cna I pho"\n'
_ALL = _QUERIES + _BLANKS + _LISTING + _CHANNEL + _ENTRIES

PARTS = {
    "English": (_QUERIES + _BLANKS + _CHANNEL + _ENTRIES).format("english"),
    "compact models": "train notes.txt --compact -o small.lm\n"
    + _ALL.format("small.lm")
    + "convert english large.lm --compact\n"
    + _QUERIES.format("large.lm"),
    "training": "train notes.txt -o notes.lm\n"
    + _ALL.format("notes.lm")
    + """
        train notes.txt --pretokenized --order 5 --prune 0,0,1 -o pruned.arpa
        train notes.txt --add-to notes.lm -o more.lm
        train notes.txt --memory 1G --vocabulary 9 -o more.lm
        train notes.txt --smoothing witten-bell --unit letter -o letters.lm
        train notes.counts --pretokenized -o counted.lm
        train notes.csv --field text -o more.lm
        train notes.txt --model set -o set.lm
        train notes.txt --model bag -o bag.lm
        score -m set.lm -m bag.lm -m letters.lm -m pruned.arpa "I can phone you."
        decode -m letters.lm heard.npz
        decode --no-model heard.npz
        decode -m notes.lm heard.npz --tune heard.npz
        merge notes.lm more.lm -o merged.lm
        convert notes.lm smaller.lm --size 40
        convert notes.lm smaller.lm --smoothing katz
        mix notes.lm listed.arpa --held-out notes.txt -o mixed.lm
        train-edits pairs.tsv -o own.edits
        correct -m notes.lm --edits own.edits "I can ph0ne you."
    """,
    "KenLM's files": (_QUERIES + _BLANKS + _CHANNEL).format("probing.bin"),
    "networks": """
        ask flu flu --given cough=true
        ask flu --best --given cough=true
        ask flu --given cough=true
        ask flu flu --given cough=true --samples 100
        ask many.bif v0
        learn flu cases.csv -o learned.bif
        rank links.csv
        rank links.csv --personal home --damping 1
        find --from spreadsheet -o help.finder
        find -m help.finder "how do I pirnt" --given selection=chart
        find --from spreadsheet --counted "how do I pirnt"
    """,
    "topics and concepts": """
        topics notes.txt --lines -k 2 -o notes.topics
        topics notes.txt --lines -k 300 --sweeps 20
        topics -m notes.topics "bread and butter"
        topics -m notes.topics -i notes.txt --files --explain
        topics -m notes.topics --held-out notes.txt --files
        topics -m notes.topics --lines --held-out notes.txt
        concepts notes.txt --lines -k 3
        concepts themes.txt --lines -k 26 --no-phrases -o themes.concepts
        concepts -m themes.concepts "alo ami"
        concepts -m themes.concepts -i themes.txt --files
        concepts -m themes.concepts --lines --held-out themes.txt
        concepts -m themes.concepts --files --held-out themes.txt
    """,
    "grammars": """
        parse "A person with a big hairy cat drank the cold milk."
        parse --from pets.mrg -o pets.grammar
        parse -m pets.grammar "old dogs chase rabbits"
    """,
    "trends": 'trends 1990.txt 1991.txt phone "my *" --csv',
}

_NOTES = 8 * (
    "How can I phone my phone?\nI can phone you.\nMy phone is new.\n"
    "We bake bread with flour, butter and salt.\nThe cat and the dog sleep by the fire.\n"
)
_COIN = (
    "variable v{0} {{ type discrete [2] {{ a, b }}; }} probability (v{0}) {{ table 0.5, 0.5; }}\n"
)
FILES = dict.fromkeys(["notes.txt", "1990.txt", "1991.txt"], _NOTES) | {
    "typos.md": "# Note\n\nI recieved your letter.\n",
    "themes.txt": 9 * "".join(f"{x}lo {x}mi {x}nu {x}ra\n" for x in string.ascii_lowercase),
    "words.txt": "kubectl\n",
    "notes.jsonl": '{"text": "I can phone you."}\n',
    "notes.csv": "stars,text\n5,I like it.\n",
    "notes.counts": "<s> a\t2\na b\t2\nb </s>\t2\n",
    "pairs.tsv": "wi11\twill\nph0ne\tphone\n",
    "cases.csv": "flu,smoke,fever,cough\ntrue,false,true,true\nfalse,true,,false\n",
    "many.bif": "network many {}\n" + "".join(map(_COIN.format, range(5000))),
    "links.csv": "home,shop\nhome,blog\nblog,home\n",
    "pets.mrg": "(S (NP (N dogs)) (VP (V chase) (NP (A old) (N cats))))\n",
}


def run_part(part: str, commands: click.Command) -> None:
    """Run one part's commands in this process, in a folder of their own."""
    from lmkit.runtime import files

    with tempfile.TemporaryDirectory(prefix="lmkit-") as folder, contextlib.chdir(folder):
        for name, text in FILES.items():
            Path(name).write_text(text, "utf-8")
        with files.reading(files.shipped("kenlm-probing.gz")) as sample:
            Path("probing.bin").write_bytes(sample.read())
        _save_speech("heard.npz", "i can phone zorb")
        for words in filter(None, map(shlex.split, PARTS[part].splitlines())):
            commands.main(words, "lmkit", standalone_mode=False)


def _save_speech(path: str, said: str) -> None:
    import numpy as np

    labels = list(f"_ {string.ascii_lowercase}")
    logits = 9 * np.eye(len(labels))[[labels.index(letter) for letter in said]]
    np.savez(path, logits, labels=labels, texts=[said])


def run_all(portable: bool) -> None:
    from lmkit.runtime.compiler.machine_code import PORTABLE
    from lmkit.runtime.parallel.threads import in_order

    settings = os.environ | {"LMKIT_COMPILE": "always"}
    if portable:
        settings |= {"NUMBA_CPU_NAME": PORTABLE, "NUMBA_CPU_FEATURES": ""}
    for name in "LMKIT_CACHE", "NUMBA_CACHE_DIR":  # as each part changes its folder
        if settings.get(name):
            settings[name] = str(Path(settings[name]).expanduser().absolute())

    def in_a_process(part: str) -> str:
        command = [sys.executable, "-m", "lmkit", "prepare", "--part", part]
        done = subprocess.run(command, env=settings, capture_output=True, encoding="utf-8")
        said = done.stderr.splitlines()
        cache_notices = [line for line in said if "LMKIT_CACHE" in line]
        if done.returncode or cache_notices:
            *_, why = cache_notices or said or [f"its process ended with status {done.returncode}"]
            raise LmkitError(f"could not prepare {part}: {why.removeprefix('lmkit: ')}")
        return part

    log.info("Compiling, which takes a few minutes unless it has been done...")
    for part in in_order(in_a_process, PARTS, ahead=len(PARTS)):
        log.info("Prepared %s.", part)
