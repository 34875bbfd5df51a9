"""Checks files and projects. Start at `project`.

`folders` lists a project's files, by asking `git`, and `settings` reads its own.
`documents` reads a file, with the prose that `formats` finds.
`words` checks any text a word at a time, and `evidence` is what the files say of each other's words.
`rewriting` makes the edits that `policy` allows, and `links` says which headings must stay.
`report` writes the findings. `buffer` follows a text in an editor.
"""

SEVERITIES = "error", "warning", "information", "hint"  # here, as `--help` must load quickly
