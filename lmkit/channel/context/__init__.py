"""What English knows of a word's place in its sentence, beyond any n-gram model.

Start with `english`. Its `network` reads the `symbols` around a place; `articles` chooses a or an.
"""
