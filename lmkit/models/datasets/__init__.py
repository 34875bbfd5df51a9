"""Scoring and filtering datasets by perplexity.

Start with `scoring`, which sets up a `job`. `document_scorer` defines a document's perplexity,
`columns` what is added to a record, and `copies` how it is written. `shards` and `receipts` let a
run into a folder resume.
"""
