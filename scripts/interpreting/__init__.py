"""Checks that kernels answer alike, interpreted or compiled. Run `python -m scripts.interpreting`."""
