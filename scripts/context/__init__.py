"""Builds the context network and the other tables that the corrector reads a sentence with."""
