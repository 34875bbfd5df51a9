"""Tables: corpora, cases, pairs, queries, lists of pages and links, in files or in data frames.

Start with `reader`. `layout` finds the header, or else `delimiters` the delimiter. `rows` cuts lines
into cells, and `cells` does so for large edge lists.
"""
