"""Decoding the output of a speech or handwriting network that was trained with CTC.

Start with `decoder`. `alphabet` reads the network's labels, and `frames` checks its output.
"""
