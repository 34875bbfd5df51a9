"""What every layer stands on: compiling, threads, memory, files, errors and notices.

Start with `kernels`, which compiles loops (`lowering`, `handles`, `overriding` and
`compiler/` serve it), `files`, through which every file is read, `decoding`, which makes text of its
bytes, and `outputs`, through which every file is written. `memory` knows how much may be used,
and `parallel/` spreads the work.
"""
