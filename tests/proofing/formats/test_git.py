import pytest
from prose_checks import change_by_rewriting, locked_words, sketch

from lmkit.proofing.formats import prose_of

MESSAGE = """Mend the
reader

It is `teh` so.

Reviewed-by: Ann Teh
# Lines starting with '#' will be teh ignored.
# ------------------------ >8 ------------------------
diff --git a/a b/a
+We teh it.
"""


@pytest.mark.parametrize("sign", "#;")
def test_only_the_message_is_read(sign):
    text = MESSAGE.replace("#", sign)
    assert sketch(text, "gitcommit") == "Mend the reader | It is @ so. | Reviewed-by: Ann Teh"
    skipped = [text[start:end] for start, end in prose_of(text, "gitcommit").skipped]
    assert "\n".join(skipped) == text[text.index(sign) :]
    assert change_by_rewriting(text, "gitcommit") is None


def test_a_subject_that_names_another_commit_is_locked():
    assert locked_words("fixup! Teh subject\n\nFree.", "gitcommit") == "fixup Teh subject"
