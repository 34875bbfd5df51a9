def test_suggest(run):
    assert run("suggest -k 1", stdin=b"how can I pho\nthank you very \n") == b"phone\nmuch\n"
    assert run("suggest -k 1 --keypad 4663", "I am going ").endswith(b"\thome\n")


def test_whole_entries_from_a_log(run, tmp_path):
    (log := tmp_path / "log.csv").write_text("query,count\niphone 14,900\niphone 15 pro,21500\n")
    run("train --field query -o", str(model := tmp_path / "log.lm"), str(log))
    answers = run("suggest --whole -m", str(model), stdin=b"iphone 1\nzzz\n")
    assert answers == b"iphone 15 pro\tiphone 14\n\n"
