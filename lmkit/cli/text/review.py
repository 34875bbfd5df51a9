"""The dialogue of `correct --interactive`. Each answer is saved at once, so none can be lost."""

import sys
from pathlib import Path

import click

from lmkit.proofing import report, settings
from lmkit.proofing.report import Problem
from lmkit.proofing.rewriting import Proposal
from lmkit.runtime import files, outputs, terminal

ADD, SKIP, QUIT = "a", "s", "q"


class Review:
    def __init__(self) -> None:
        self.added: set[tuple[Path | None, str]] = set()  # words, by the project that has them

    def step_through(self, proposal: Proposal) -> bool:
        """Ask about what was left in a file, which has its edits. Returns whether to go on."""
        original, taken = proposal.file, report.edits(proposal.correction)
        saved = original._replace(text=proposal.correction.text)
        folder = files.expand(original.location).parent
        root = settings.Settings.of(folder).root
        for problem in proposal.left:
            if (root, problem.word.lower()) in self.added:
                continue
            terminal.write_styled(
                sys.stdout, report.marked(original, [problem], terminal.has_colour())
            )
            if problem.start in proposal.locked:
                click.echo("    A link, a table or a program may depend on this word.")
            answer = _ask(problem)
            if answer == QUIT:
                return False
            if answer == ADD:
                settings.add_word(problem.word, folder, Path.cwd())
                self.added.add((root, problem.word.lower()))
            elif answer != SKIP:
                taken.append(problem._replace(suggestions=[problem.suggestions[int(answer) - 1]]))
                outputs.rewrite(saved, text := _edited(original.text, taken))
                saved = saved._replace(text=text)
        return True


def _ask(problem: Problem) -> str:
    """Enter skips, and the end of the input quits."""
    choices = {str(n): text.strip() or "remove" for n, text in enumerate(problem.suggestions, 1)}
    choices |= {SKIP: "skip", ADD: "add to the project's words", QUIT: "quit"}
    if not problem.may_be_accepted:
        del choices[ADD]
    while True:
        click.echo("  ".join(f"[{key}] {text}" for key, text in choices.items()) + ": ", nl=False)
        line = sys.stdin.readline()
        answer = (line.strip().lower() or SKIP) if line else QUIT
        if not (line and sys.stdin.isatty()):
            click.echo()
        if (answer := {"y": "1", "n": SKIP}.get(answer, answer)) in choices:
            return answer


def _edited(text: str, edits: list[Problem]) -> str:
    for start, end, _, _, [replacement], *_ in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text
