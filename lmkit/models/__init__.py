"""The models. Each builds a network, and turns text into evidence and answers back into text.

Start with `scorer`, `language_model` and the folder `ngram`. `new_words` gives a probability to words
that a model lacks. Each other folder or module is one more model.
"""
