"""Doing several things at once: on `threads`, in other `processes`, or on a Dask `cluster`."""
