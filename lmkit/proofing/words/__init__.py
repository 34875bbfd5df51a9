"""Checks any text a word at a time, with no parser and no sentence. Start at `slips`.

`cutting` finds a text's words, `tally` counts them over a project, and `usage` knows those of other
projects and languages. `rivals` finds what a rare word may stand for, and `features` describes both.
"""
