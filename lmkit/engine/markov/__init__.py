"""Markov chains over a sparse matrix, and their stationary distributions.

Start with `network`. `stationary` solves a damped chain by `gauss_seidel`, and any other by
`balance`. `trellis` lays a sequence out for the solver of `sequences`, and `steps` carries a
message far ahead.
"""
