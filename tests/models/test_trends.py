import gzip
import random
import re
import tarfile
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from lmkit.engine import occurrences
from lmkit.engine.query import Marginals, Query
from lmkit.formats import model_file
from lmkit.models.trends import KIND, Trends, smoothed
from lmkit.runtime.errors import LmkitError

TALKS = [
    {"date": "1990-01-05", "text": "The US needs logic. Logic helps us, and logic wins."},
    {"date": "1990-07-01", "text": "Pure logic"},
    {"date": "1991-02-03", "text": "wins nothing. Pure chance wins; pure chance pays."},
    {"date": "1993-02-03", "text": "Don’t trust pure, logic"},
]
GOOGLE = [
    ("Logic", 1990, 5),
    ("logic", 1990, 10),
    ("logic", 1991, 30),
    ("logic_NOUN", 1990, 9),
    ("pure", 1990, 35),
    ("pure", 1991, 10),
    ("pure logic", 1991, 4),
    ("pure reason", 1991, 6),
    ("pure _NOUN_", 1991, 10),
    ("pure _END_", 1990, 20),
]


def counts(trends, *phrases, **options):
    timeline = trends.frequencies(*phrases, **options)
    return {phrase: series.counts.tolist() for phrase, series in timeline.items()}


@pytest.fixture(scope="module")
def talks():
    return Trends.read(TALKS)


def test_a_worked_example(talks):
    timeline = talks.frequencies("logic")
    assert timeline.periods == ["1990", "1991", "1993"]
    assert timeline["logic"].totals.tolist() == [12, 8, 4]
    assert timeline["logic"].frequencies.tolist() == [4 / 12, 0, 1 / 4]


def test_a_phrase_stops_at_signs_sentences_and_documents(talks):
    assert counts(talks, ["pure logic", "logic wins", "logic logic", "pure, logic", "don't"]) == {
        "pure logic": [1, 0, 0],
        "logic wins": [1, 0, 0],
        "logic logic": [0, 0, 0],
        "pure, logic": [0, 0, 1],
        "don't": [0, 0, 1],
    }


def test_case(talks):
    assert counts(talks, "US") == {"US": [2, 0, 0]}
    assert counts(talks, "US", "L*", case_sensitive=True) == {"US": [1, 0, 0], "Logic": [1, 0, 0]}


def test_wildcards_stand_for_the_commonest_words(talks):
    assert list(counts(talks, "pure *").items()) == [
        ("pure chance", [0, 2, 0]),
        ("pure logic", [1, 0, 0]),
    ]
    assert counts(talks, "pure *", end=1990) == {"pure logic": [1]}
    assert counts(talks, "p*", k=1) == {"pure": [1, 2, 1]}
    assert counts(talks, "nothing *") == {"nothing *": [0, 0, 0]}


def test_months_days_and_spans():
    months, days = Trends.read(TALKS, by="month"), Trends.read(TALKS, by="day")
    assert months.frequencies("a", end=1990).periods == ["1990-01", "1990-07"]
    assert days.frequencies("a", start="1990-07", end="1991-02").periods == [
        "1990-07-01",
        "1991-02-03",
    ]
    with pytest.raises(LmkitError, match="goes from 1990-01 to 1993-02"):
        months.frequencies("a", start=1994)


def test_smoothing_averages_fewer_at_edges_and_gaps():
    values, years = np.array([3.0, 6, 12, 0, 1]), np.array([0, 1, 2, 4, 5])
    assert smoothed(values, years, 0).tolist() == values.tolist()
    assert smoothed(values, years, 1).tolist() == [4.5, 7, 9, 0.5, 0.5]
    assert smoothed(values, years, 10**30).tolist() == [4.4] * 5


def test_random_texts_against_a_plain_count(monkeypatch):
    monkeypatch.setattr(occurrences, "_TOKENS_AT_ONCE", 50)
    chance = random.Random(0)
    texts = [(2000 + i % 3, chance.choices("abc", k=chance.randrange(9))) for i in range(200)]
    trends = Trends.read({"year": year, "text": " ".join(words)} for year, words in texts)
    for length in 1, 2, 3:
        plain = Counter(
            (" ".join(words[i : i + length]), year)
            for year, words in texts
            for i in range(len(words) - length + 1)
        )
        expected = {phrase: [plain[phrase, 2000 + i] for i in range(3)] for phrase, _ in plain}
        found = counts(trends, "* " * length, k=100)
        assert found == expected == counts(trends, list(expected))
        sums = [sum(each) for each in found.values()]
        assert sums == sorted(sums, reverse=True)
        best = trends.pose("* " * length, k=100).run()
        assert [each.probability for each in best] == pytest.approx(np.array(sums) / sum(sums))


def test_state_of_the_union_against_a_plain_count(data):
    path = data / "text" / "state-of-the-union.tar.xz"
    with pytest.raises(LmkitError, match=r"\.txt, line \d+: .*--encoding"):
        Trends.read(path)
    years = {}
    phrases = ["logic", "probability", "statistics", "the", "freedom", "health care", "of the"]
    with tarfile.open(path) as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            text = archive.extractfile(entry).read().decode("latin-1").lower()
            years.setdefault(Path(entry.name).name[:4], []).append(text)
    texts = ["\n".join(years[year]) for year in sorted(years)]
    timeline = Trends.read(path, encoding="latin-1").frequencies(phrases)
    assert timeline.periods == sorted(years)
    for phrase in phrases:
        pattern = re.compile(rf"\b{phrase.replace(' ', ' +')}\b(?!'\w)")
        assert timeline[phrase].counts.tolist() == [len(pattern.findall(text)) for text in texts]
    words = [len(re.findall(r"\w+(?:['.,]\w+)*", text)) for text in texts]
    assert timeline["the"].totals == pytest.approx(words, rel=0.01)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Talks\n\nDate;Speech\n24.03.1999;pure logic\n"),
        ("a.csv", "year,month,day,text\n1999,3,24,pure logic\n"),
        ("a.jsonl", '{"created_at": 922271400, "body": "pure logic"}\n'),
        ("a.jsonl", '{"year": 1999, "month": 3, "day": 24, "text": "pure logic"}\n'),
        ("1999-03-24.jsonl", '{"text": "pure logic"}\n'),
        ("1999-03-24.md", "*pure* logic"),
    ],
)
def test_where_dates_come_from(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    timeline = Trends.read(tmp_path / name, by="day").frequencies("pure logic")
    assert timeline.periods == ["1999-03-24"]
    assert timeline["pure logic"].frequencies.tolist() == [0.5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", "logic", r"notes\.txt has no date"),
        ("a.csv", "when,text\n1999,logic\n", r"a\.csv, line 2 has no date.*--date-field"),
        ("2020.csv", "date,text\n1999,logic\n,logic\n", r"2020\.csv, line 3 has no 'date'"),
        ("2020.jsonl", '{"text": "a"}\n{"text": "a", "date": 1999}', "line 1 has no 'date'"),
        ("a.jsonl", '{"text": "a", "date": "soon"}', "line 1: 'soon' is no date"),
        ("1999.txt", "", "the corpus is empty"),
        ("1999.txt", "?!", "the corpus is empty"),
        ("1grams", "a\t1999\t1\t1\nb\t1999\tmany\t1\n", "1grams, line 2: expected an n-gram"),
        ("a.tsv", "a\t1999.0\t1.0\t1.0\n", r"a\.tsv, line 1: expected an n-gram"),
        ("totalcounts-1", "1999,1,1,1\n2000,x,1,1\n", "totalcounts-1, line 2: expected years"),
        ("totalcounts-1", "n/a,1,1,1\n2000,1,1,1\n", "totalcounts-1, line 1: expected years"),
        ("totalcounts-1", "1999,1,1,1\n", "but no counts"),
    ],
)
def test_bad_input_is_placed(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(LmkitError, match=message):
        Trends.read(tmp_path)


@pytest.mark.parametrize("options", [{"smoothing": -1}, {"k": 0}, {"start": "soon"}, {"end": 1.5}])
def test_bad_options(talks, options):
    with pytest.raises(LmkitError):
        talks.frequencies("logic", **options)


def test_the_plan(talks):
    query = talks.pose("pure logic")
    assert "P(W1..W2 | year)" in str(query.plan())
    with pytest.raises(LmkitError, match="ask for Likelihoods"):
        Query(query.network, query.evidence, Marginals()).run()


def write_google(folder, release):
    if release == 2009:
        with zipfile.ZipFile(folder / "eng-1gram-20090715-0.csv.zip", "w") as archive:
            lines = (f"{ngram}\t{year}\t{count}\t2\t1\n" for ngram, year, count in GOOGLE)
            archive.writestr("eng-1gram-20090715-0.csv", "".join(lines))
        totals = "The totals, as of 2009.\n1990\t100\t9\t3\n1991\t200\t9\t3\n1992\t50\t9\t3\n"
        (folder / "eng-totalcounts-20090715.txt").write_text(totals)
        return
    if release == 2012:
        lines = [f"{ngram}\t{year}\t{count}\t1\n" for ngram, year, count in GOOGLE]
    else:
        lines = [
            ngram + "".join(f"\t{y},{count},1" for n, y, count in GOOGLE if n == ngram) + "\n"
            for ngram in dict.fromkeys(row[0] for row in GOOGLE)
        ]
    (folder / "1-00000-of-00001.gz").write_bytes(gzip.compress("".join(lines).encode()))
    (folder / "totalcounts-1").write_text(" \t1990,100,9,3\t1991,200,9,3\t1992,50,9,3\t")


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("release", [2009, 2012, 2020])
def test_google_counts(tmp_path, release, is_streamed):
    write_google(tmp_path, release)
    phrases = ["LOGIC", "logic_NOUN", "pure *", "reason"]
    trends = Trends.read(tmp_path, only=phrases if is_streamed else None)
    trends.save(tmp_path / "saved")
    trends = Trends.load(tmp_path / "saved")
    assert counts(trends, phrases) == {
        "LOGIC": [15, 30, 0],
        "logic_NOUN": [9, 0, 0],
        "pure reason": [0, 6, 0],
        "pure logic": [0, 4, 0],
        "reason": [0, 0, 0],
    }
    series = trends.frequencies("logic", case_sensitive=True)["logic"]
    assert series.frequencies.tolist() == [0.1, 0.15, 0]
    if is_streamed:
        with pytest.raises(LmkitError, match="only phrases"):
            trends.frequencies("pure")


def test_google_totals_by_length_or_from_the_files(tmp_path, caplog):
    write_google(tmp_path, 2020)
    (tmp_path / "totalcounts-2").write_text("1990,80,9,3\t1991,160,9,3\t1992,40,9,3")
    timeline = Trends.read(tmp_path).frequencies("logic", "pure logic")
    assert [each.totals.tolist() for each in timeline.values()] == [[100, 200, 50], [80, 160, 40]]
    assert not caplog.text
    alone = Trends.read(tmp_path / "1-00000-of-00001.gz", only=["logic"])
    assert alone.frequencies("logic")["logic"].frequencies.tolist() == [15 / 50, 30 / 40]
    assert "--totals" in caplog.text
    with pytest.raises(LmkitError, match="counts by year"):
        Trends.read(tmp_path, by="month")


def test_counts_under_a_title_with_stray_spaces_and_decomposed_letters(tmp_path):
    rows = "Counts\r\n\r\nngram\tyear\tcount\tbooks\r\n cafe\u0301  noir \t1990\t5\t1\r\n"
    (tmp_path / "rows.tsv").write_text(rows, "utf-8-sig", newline="")
    (tmp_path / "sums").write_text("1990,100,9,3")
    trends = Trends.read(tmp_path / "rows.tsv", totals=tmp_path / "sums", only=["café noir"])
    assert trends.frequencies("café noir")["café noir"].frequencies.tolist() == [0.05]


def test_counts_saved_by_a_spreadsheet(tmp_path):
    path = tmp_path / "rows.tsv"
    path.write_text('a\t"1990,5,1"\t\n"a ,"\t"1990,3,1"\n" a "\t1990,2,1\n"""a"""\t1990,1,1\n')
    assert counts(Trends.read(path), "a", "a ,", '" a "') == {"a": [5], "a ,": [3], '" a "': [2]}
    for row in "a,1990,5,1\n", 'a;"1990,5,1";"1991,2,1"\r\n':
        path.write_text(row)
        with pytest.raises(LmkitError, match="without their tabs"):
            Trends.read(path)


def test_version_1_still_opens(talks):
    stored = Trends.open(Path(__file__).with_name("version-1.trends"))
    assert counts(stored, "logic", "pure *") == counts(talks, "logic", "pure *")
    assert stored.info() == talks.info()
    assert stored.info()["words"] == 24


def test_damaged_contents_are_refused_or_harmless(talks, tmp_path):
    path, chance, refused = tmp_path / "talks", random.Random(0), 0
    talks.save(path)
    facts, arrays = model_file.parse(path.read_bytes(), path)
    for _ in range(150):
        name = chance.choice(list(arrays))
        array = arrays[name].copy()
        array.flat[chance.randrange(array.size)] = np.array(
            chance.choice([-1, 0, 10, 32, 10**9])
        ).astype(array.dtype)
        changed = chance.choice([array, array, array[1:], array[:0], array.astype(float)])
        KIND.write(path, model_file.Contents(facts, arrays | {name: changed}))
        try:
            assert "logic" in str(Trends.load(path).frequencies("logic", "* *"))
        except LmkitError as error:
            refused += "is damaged" in str(error)
    assert refused > 100
