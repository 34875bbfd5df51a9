"""Markov chains, with hidden states or not.

Start with `chain`. `states` names things, `tables` reads a user's probabilities, and `fitting`
learns them from sequences.
"""
