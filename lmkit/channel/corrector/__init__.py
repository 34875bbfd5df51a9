"""Spelling correction. Start with `corrector`, which joins the evidence, the query and the policy."""
