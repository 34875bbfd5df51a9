"""What a text's words may have been meant as, and what speaks for each option.

In order: `scanner`, `candidates`, `proposals`, `options` and `second_opinion`. `features` names what
an option is weighed by.
"""
