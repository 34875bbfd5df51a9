"""File formats: bytes to arrays and back.

Start with `model_file`, which holds every kind of model, and `cache`. `ngram` and `networks` have
other tools' formats. `links`, `page_lists` and `pairs` read tables, and `utterances` a recognizer's
output; `timelines`, `charts` and `diffs` write results; and `signatures` tells what an output may
replace.
"""
