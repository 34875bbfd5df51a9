"""The solver for sequences: a graph of evidence, composed with a state machine.

Start with `network`. A `lattice` is the evidence, and `machine` says what a machine must do.
`unfolding` composes the two from left to right into a `trellis`, and every answer is read off that:
`marginals`, `best` and `samples`.
"""
