"""A chain of words over one backoff table: the network of an n-gram model.

Start with `network`. `trie` and `backoff` are the factor. With several words hidden, `elimination`
unfolds a `trellis` and runs `forward_backward` on it, once `separation` has cut the query into
independent parts. `automaton` serves decoders, and `best_next` prediction. `cache` adapts the factor
to a text, and `classes` lets a value stand for many. `compact/` is a second layout of the factor.
"""
