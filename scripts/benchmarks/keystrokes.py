"""The keyboard: keystrokes saved, typos survived, and the time for a key beside presage."""

import ctypes
import ctypes.util
import itertools
import random
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

import lmkit
from benchmarks.harness import Bench, compare, report, seconds, verdict
from benchmarks.spelling_sets import documents
from lmkit.channel.lexicon.edit_model import neighbouring_keys
from lmkit.text.prose.mask import BREAK
from lmkit.text.tokens.tokenizer import Tokenizer

EVERY_DOCUMENT = 10
WORD = re.compile(r"[a-z]+(?:'[a-z]+)*")
PRESAGE_SETTINGS = """<Presage>
  <PredictorRegistry><LOGGER>ERROR</LOGGER><PREDICTORS>Ngram</PREDICTORS></PredictorRegistry>
  <Selector><SUGGESTIONS>5</SUGGESTIONS><REPEAT_SUGGESTIONS>yes</REPEAT_SUGGESTIONS></Selector>
  <Predictors><Ngram>
    <PREDICTOR>SmoothedNgramPredictor</PREDICTOR><LOGGER>ERROR</LOGGER>
    <DBFILENAME>{database}</DBFILENAME><DELTAS>0.01 0.1 0.89</DELTAS><LEARN>false</LEARN>
    <DatabaseConnector><LOGGER>ERROR</LOGGER></DatabaseConnector>
  </Ngram></Predictors>
</Presage>"""


def run(bench: Bench) -> None:
    lines = (bench.data / "typing/enron-mobile.txt").read_text("utf-8").splitlines()
    keyboard = lmkit.Keyboard(lmkit.load())
    keyboard.suggest("Warm up Zorb and wram u", exclude=["up"])
    sample, other = random.Random(0).sample(lines, 40), presage(bench)
    ours = key_times(lambda text: keyboard.suggest(text, 5), sample)
    theirs = key_times(other, sample) if other else (None, None)
    compare("a letter within a word", ours[0], "presage", theirs[0], "ms", faster=50)
    compare("a new word", ours[1], "presage", theirs[1], "ms")
    for k, target in (3, 53.5), (5, 57):
        saved = savings(keyboard, lines, k)
        report(f"keystroke savings, {k} suggestions", f"{saved:.1f}%", "", verdict(saved, target))
    texts = [as_typed(each.prose) for each in documents(bench.data)[::EVERY_DOCUMENT]]
    saved = savings(keyboard, texts, 3)
    report("the same with 3, whole documents", f"{saved:.1f}%", "", verdict(saved, 59.7))
    found = survival(keyboard, lines)
    report("top 3 at the last letter, 10% wrong keys", f"{found:.1f}%", "", verdict(found, 90))
    lost, places = losses(keyboard, lines)
    report(
        "places where a suggestion removes a word",
        f"{lost} of {places:,}",
        "",
        verdict(lost, at_most=0),
    )


def losses(keyboard: lmkit.Keyboard, lines: list[str]) -> tuple[int, int]:
    """Before each word, the first letters of another are typed, and every suggestion is tried."""
    draw, words, outcomes = random.Random(0), " ".join(lines).split(), []
    for line in lines:
        for word in WORD.finditer(line):
            before, after = line[: word.start()], line[word.start() :]
            typed = before + draw.choice(words)[: draw.randint(1, 3)]
            offers = (keyboard.offer(typed, after, 5, began=began) for began in (before, None))
            results = (
                typed.removesuffix(offer.begun) + offer.insertion + after.removeprefix(offer.rest)
                for offer in itertools.chain(*offers)
            )
            kept = re.compile(f"{re.escape(before)}.+ {re.escape(after)}")
            outcomes.append(not all(map(kept.fullmatch, results)))
    return sum(outcomes), len(outcomes)


def key_times(suggest: Callable[[str], object], lines: list[str]) -> tuple[float, float]:
    """The mean milliseconds after a letter, and after a space."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for text in (line[:end] for line in lines for end in range(len(line))):
        times[not text[-1:].strip()].append(1e3 * seconds(partial(suggest, text)))
    return statistics.mean(times[False]), statistics.mean(times[True])


def as_typed(prose: str) -> str:
    """In the form of `enron-mobile`: lower-case words alone. Each sentence has a line."""
    sentences = Tokenizer("words").prepare(prose.replace(BREAK, "\n\n")).splitlines()
    spoken = (" ".join(filter(WORD.fullmatch, line.split())) for line in sentences)
    return "\n".join(filter(None, spoken))


def savings(keyboard: lmkit.Keyboard, texts: list[str], k: int) -> float:
    """A text's lines are typed in turn, each with the earlier ones before it."""
    pressed = characters = 0
    for text in texts:
        earlier = ""
        for line in text.splitlines():
            pressed += keys_pressed(keyboard, line, k, earlier)
            characters += len(line)
            earlier += line + ".\n\n"
    return 100 * (1 - pressed / characters)


def keys_pressed(keyboard: lmkit.Keyboard, line: str, k: int, earlier: str = "") -> int:
    """Taking a suggestion costs a key and adds the space. Those passed over are not offered again."""
    line, place, pressed = line + " ", 0, 0
    while place < len(line):
        passed: list[str] = []
        for end in range(place, line.index(" ", place) + 1):
            offered = [guess.text for guess in keyboard.suggest(earlier + line[:end], k, passed)]
            fitting = [text for text in offered if line.startswith(text.lower() + " ", place)]
            pressed += end < len(line) - 1  # no space is typed after the last word
            if fitting or line[end] == " ":
                place = max([end + 1, *(place + len(text) + 1 for text in fitting)])
                break
            passed += offered
    return pressed


def survival(keyboard: lmkit.Keyboard, lines: list[str]) -> float:
    draw, keys = random.Random(0), list(neighbouring_keys())

    def slipped(letter: str) -> str:
        near = [other for key, other in keys if key == letter]
        return draw.choice(near) if near and draw.random() < 0.1 else letter

    def outcomes() -> Iterator[bool]:
        for words in map(str.split, lines):
            for place, word in enumerate(words):
                text = " ".join([*words[:place], "".join(map(slipped, word))])
                yield word in [guess.text.lower() for guess in keyboard.suggest(text, 3)]

    found = list(outcomes())
    return 100 * sum(found) / len(found)


def presage(bench: Bench) -> Callable[[str], object] | None:
    """Through its C interface, with a trigram of `everyday`."""
    name = ctypes.util.find_library("presage")
    if not (name and shutil.which("text2ngram")):
        return None
    database, settings = bench.work / "presage.db", bench.work / "presage.xml"
    if not database.exists():
        corpus = bench.unpacked("text/everyday.txt.xz")
        for order in "123":
            command = "text2ngram", "-n", order, "-l", "-f", "sqlite", "-o", database, corpus
            subprocess.run(command, check=True, capture_output=True)
    settings.write_text(PRESAGE_SETTINGS.format(database=database))
    library, engine, past = ctypes.CDLL(name), ctypes.c_void_p(), ctypes.create_string_buffer(4096)
    stream = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
    future = ctypes.create_string_buffer(1)
    streams = [stream(lambda _, text=text: ctypes.addressof(text)) for text in (past, future)]
    library.presage_new_with_config(
        streams[0], None, streams[1], None, bytes(settings), ctypes.byref(engine)
    )

    def predict(text: str, _keep_alive: object = streams) -> bytes | None:
        past.value, words = text.encode(), ctypes.POINTER(ctypes.c_char_p)()
        library.presage_predict(engine, ctypes.byref(words))
        first = words[0]
        library.presage_free_string_array(words)
        return first

    if predict("thank yo") != b"you":
        raise RuntimeError("presage does not answer from its database")
    return predict
