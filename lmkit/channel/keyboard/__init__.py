"""Suggestions while typing.

Start with `keyboard`. `keys` and `completions` turn keystrokes into evidence, `caret` turns a
suggestion into an edit, `recency` counts the text so far, and `memory` keeps what was learned.
`repertoire` says which words may be offered, and `search_box` completes whole entries.
"""
