"""The programming languages whose comments are read.

The commonest have a grammar of tree-sitter. Pygments, which is slower, reads the others.
"""

from typing import NamedTuple

from lmkit.text.prose.mask import Span


class Parts(NamedTuple):
    """What either library finds in a source file. Each list is sorted."""

    comments: list[Span]
    docstrings: list[Span]
    errors: list[Span]  # where the library may be lost, so that a comment may be none


class Parsed(NamedTuple):
    files: str  # suffixes, and whole names in lower case
    grammar: str  # the tree-sitter package, after `tree_sitter_`
    marks: str = "// /*"  # that open a comment, or what may have a docstring
    loader: str = "language"


class Lexed(NamedTuple):
    """Its name in `LANGUAGES` is that of its lexer."""

    files: str
    marks: str = "// /*"  # that open a comment


_CPP = ".h .cc .cpp .cxx .hh .hpp .hxx .ipp .tcc .cu .cuh .ino"
LANGUAGES: dict[str, Parsed | Lexed] = {
    "python": Parsed(".py .pyi .pyw .bzl", "python", "# def class"),
    "javascript": Parsed(".js .mjs .cjs .jsx", "typescript", loader="language_tsx"),
    "typescript": Parsed(".ts .mts .cts", "typescript", loader="language_typescript"),
    "tsx": Parsed(".tsx", "typescript", loader="language_tsx"),
    "c": Parsed(".c", "cpp"),
    "cpp": Parsed(_CPP, "cpp"),
    "rust": Parsed(".rs", "rust"),
    "go": Parsed(".go", "go"),
    "java": Parsed(".java", "java"),
    "csharp": Parsed(".cs", "c_sharp"),
    "ruby": Parsed(".rb .rake .gemspec gemfile rakefile", "ruby", "# =begin"),
    "shell": Parsed(".sh .bash", "bash", "#"),
    "clojure": Lexed(".clj .cljs .cljc", ";"),
    "cmake": Lexed(".cmake cmakelists.txt", "#"),
    "css": Lexed(".css", "/*"),
    "cython": Lexed(".pyx .pxd", "#"),
    "dart": Lexed(".dart"),
    "dockerfile": Lexed(".dockerfile dockerfile containerfile", "#"),
    "elisp": Lexed(".el", ";"),
    "elixir": Lexed(".ex .exs", "#"),
    "erlang": Lexed(".erl .hrl", "%"),
    "fortran": Lexed(".f90 .f95 .f03", "!"),
    "fsharp": Lexed(".fs .fsi .fsx", "// (*"),
    "graphql": Lexed(".graphql", "#"),
    "groovy": Lexed(".groovy .gradle jenkinsfile"),
    "haskell": Lexed(".hs", "-- {-"),
    "ini": Lexed(".ini .cfg", "# ;"),
    "julia": Lexed(".jl", "#"),
    "kotlin": Lexed(".kt .kts"),
    "less": Lexed(".less"),
    "lua": Lexed(".lua", "--"),
    "makefile": Lexed(".mk makefile gnumakefile makefile.am", "#"),
    "nix": Lexed(".nix", "# /*"),
    "objective-c": Lexed(".m .mm"),
    "ocaml": Lexed(".ml .mli", "(*"),
    "perl": Lexed(".pl .pm .pod", "# ="),
    "php": Lexed(".php", "// /* #"),
    "powershell": Lexed(".ps1 .psm1", "# <#"),
    "protobuf": Lexed(".proto"),
    "r": Lexed(".r", "#"),
    "scala": Lexed(".scala .sbt"),
    "scss": Lexed(".scss"),
    "solidity": Lexed(".sol"),
    "sql": Lexed(".sql", "-- /*"),
    "swift": Lexed(".swift"),
    "terraform": Lexed(".tf .hcl", "# // /*"),
    "toml": Lexed(".toml", "#"),
    "yaml": Lexed(".yml .yaml", "#"),
    "zig": Lexed(".zig", "//"),
}
