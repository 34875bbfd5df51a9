import datetime

import numpy as np
import pytest

from lmkit.runtime.errors import LmkitError
from lmkit.text.corpus.reader import Part
from lmkit.text.dates.calendar import UNITS, Calendar
from lmkit.text.dates.dating import Dating


def spelled(number, by):
    return str(np.array(number).astype(UNITS[by]))


def read(value, by="day", **how):
    return spelled(Calendar(by, **how).period(value, "here"), by)


def of_name(name, by, corpus="corpus", within=None, **how):
    return spelled(Dating([corpus], Calendar(by, **how), None, within)(Part("", name, name)), by)


@pytest.mark.parametrize(
    "value",
    [
        *"1999-03-24 1999/3/24 1999.03.24 19990324 24.03.1999 3/24/1999 24-Mar-1999".split(),
        *"1999-03-24T23:30:00-05:00 1999-03-24T00:00:00.123Z 19990324T101500Z".split(),
        *"1999年3月24日 1999-03-24T10:15:00+01 922271400 922271400000 19990324101500".split(),
        *["March 24, 1999", "24th of March 1999", " Wednesday, 24 MARCH 1999 ", "Mar. 24, 1999"],
        *["Wed, 24 Mar 1999 10:15:00 GMT", "Wed Mar 24 10:15:00 +0000 1999", "3/24/1999 1:05 PM"],
        *["1999-03-24 10:15:00 UTC", "24. 3. 1999", "March 24, 1999 at 3pm", "24 March '1999"],
        *[19990324, 19990324.0, 922271400.5, 922271400000, np.datetime64("1999-03-24T10:15")],
        *[datetime.date(1999, 3, 24), datetime.datetime(1999, 3, 24, 23, 59)],
    ],
)
def test_the_usual_spellings(value):
    assert read(value) == "1999-03-24"
    assert (read(value, "month"), read(value, "year")) == ("1999-03", "1999")


@pytest.mark.parametrize("value", ["1999-03", "03/1999", "March 1999", "1999 Mar", 199903])
def test_a_month_does_not_tell_the_day(value):
    assert read(value, "month") == "1999-03"
    with pytest.raises(LmkitError, match="does not tell the day"):
        read(value)


@pytest.mark.parametrize("value", [1999, 1999.0, "1999.0", "Spring 1999", "c. 1999", "1999-Q2"])
def test_a_year_does_not_tell_the_month(value):
    assert read(value, "year") == "1999"
    with pytest.raises(LmkitError, match="does not tell the month"):
        read(value, "month")


def test_day_and_month_are_not_guessed_where_it_matters():
    assert read("03/04/1999", "year") == "1999"
    assert read("04/04/1999") == "1999-04-04"
    for value in "03/04/1999", "Sat 03/04/1999":
        with pytest.raises(LmkitError, match=r"here: .* two ways; give --day-first"):
            read(value, "month")
    assert read("03/04/1999", day_first=True) == "1999-04-03"
    assert read("03/04/1999", day_first=False) == "1999-03-04"
    assert read("1999-03-04", day_first=True) == "1999-03-04"
    with pytest.raises(LmkitError, match="no date with the day first"):
        read("03/24/1999", day_first=True)


@pytest.mark.parametrize("value", ["24/03/99", "24-Mar-99", "March 24, 99", "3/24/99 10:15"])
def test_the_century_is_not_guessed(value):
    with pytest.raises(LmkitError, match="century"):
        read(value, "year")


def test_a_day_that_does_not_exist_is_no_date():
    with pytest.raises(LmkitError, match="is no date"):
        read("2021-02-30")


def test_a_pattern():
    assert read("24/03/99", pattern="%d/%m/%y") == "1999-03-24"
    assert of_name("corpus/day-990324.txt.gz", "day", pattern="day-%y%m%d") == "1999-03-24"
    with pytest.raises(LmkitError, match="does not tell the day"):
        read("03/99", pattern="%m/%y")
    with pytest.raises(LmkitError, match="does not fit"):
        read("1999", pattern="%d/%m/%y")


@pytest.mark.parametrize(
    "value",
    [
        *["soon", "March", "1990s", "1999-2001", "1999-02-30", "1999-13-01", "30 February 1999"],
        *[36243, 1999.5, -1999, True, float("nan"), 10**400, "0000", "1 March 0000"],
    ],
    ids=lambda value: f"{value!s:.20}",
)
def test_what_is_no_date(value):
    with pytest.raises(LmkitError, match=r"^here: "):
        read(value, "year")


@pytest.mark.parametrize(
    ("name", "by", "period"),
    [
        ("1991-Bush-1.txt", "year", "1991"),
        ("speech_1991.txt", "year", "1991"),
        ("1991-7.txt", "year", "1991"),
        ("talks-2020/1991-Bush.txt", "year", "1991"),
        ("talks-1991/bush.txt", "year", "1991"),
        ("2021/scan_1043.txt", "year", "2021"),
        ("2021/03/IMG_1987.txt", "month", "2021-03"),
        ("scans-2021/box 1204/letter.txt", "year", "2021"),
        ("2021/03/report-2021.txt", "month", "2021-03"),
        ("1066-hastings.txt", "year", "1066"),
        ("1991/0042.txt", "year", "1991"),
        ("1991/3/notes.txt", "month", "1991-03"),
        ("1991/March/notes.txt", "month", "1991-03"),
        ("1991/03/24/notes.txt", "day", "1991-03-24"),
        ("1991/03/24.txt", "day", "1991-03-24"),
        ("issue-7-1991-03-24.txt", "day", "1991-03-24"),
        ("IMG_19910324_1015.txt", "day", "1991-03-24"),
        ("minutes 24.03.1991.txt", "day", "1991-03-24"),
        ("minutes_March_24_1991.txt", "day", "1991-03-24"),
        ("24mar1991.txt", "day", "1991-03-24"),
        ("market-1991-03.txt", "month", "1991-03"),
    ],
)
def test_dates_in_names(name, by, period):
    assert of_name(f"corpus/{name}", by) == period


@pytest.mark.parametrize("name", ["1999-2001.txt", "1999/1503.txt", "1999/budget-2000.txt"])
def test_two_years_in_a_name(name):
    with pytest.raises(LmkitError, match="may be of 1999 or"):
        of_name(f"corpus/{name}", "year")


def test_folders_above_the_corpus_do_not_date_it():
    assert of_name("/a/talks-2019/b.txt", "year", "/a/talks-2019") == "2019"
    assert of_name("/a/2019/03/b.txt", "month", "/a/2019/03/b.txt") == "2019-03"
    assert of_name("/a/talks-2019/b.txt", "year", "/a/*/b.txt") == "2019"
    for name, corpus in [
        ("/backup-2019/talks/b.txt", "/backup-2019/talks"),
        ("http://localhost:2019/b.txt", "http://localhost:2019/b.txt"),
    ]:
        with pytest.raises(LmkitError, match=f"^{name} has no date"):
            of_name(name, "year", corpus)


def test_the_option_chooses_between_name_and_folder():
    assert of_name("corpus/1999/budget-2000.txt", "year", within="name") == "2000"
    assert of_name("corpus/1999/budget-2000.txt", "year", within="folder") == "1999"
    with pytest.raises(LmkitError, match=r"no date.*--date-in name"):
        of_name("corpus/scan_1043.txt", "year")


@pytest.mark.parametrize("value", [1030, "1415", 2015.0, "930", "101005"])
def test_a_time_of_day_is_no_year(value):
    with pytest.raises(LmkitError, match=r"time of day.*--date-field time"):
        Dating([], Calendar(), None)(Part("", "here", extra={"time": value}))
    assert Dating([], Calendar(), "time")(Part("", "here", extra={"time": 1971})) == 1
