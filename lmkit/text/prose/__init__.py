"""Finds the prose in a text, and hides all else without moving a character.

`mask` defines the result, `Prose`, and builds it. `plain`, `html` and `markdown` read those
formats, and `extensions` what site generators add to Markdown. `code` tells code from prose where no
markup does. `elements` follows the tags of HTML, for corpora too.
`lmkit.proofing.formats` has the other formats.
"""
