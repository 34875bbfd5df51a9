"""Decoding the output of a speech or handwriting network that was trained with CTC.

Start with `decoder`. `alphabet` reads the network's labels, `frames` checks its output, and
`evidence` makes a lattice of that. The `machine` reads labels: by their `characters`, through the
`lexicon` and the user's `phrases`. `transcripts` turns its paths into words.
"""
