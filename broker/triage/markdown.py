"""Customers' words inside a Markdown document."""

import re

# Only what could act in the middle of a line is escaped; the caller never starts a line with these words.
_ACTIVE = re.compile(
    r"""
      \\(?=[!-/:-@\[-`{-~]|$)       # a backslash that would escape what follows
    | `
    | (?<![ ])\*|\*(?![ ])          # between spaces, a star is only a star
    | (?<![^\W_])_|_(?![^\W_])      # inside a word, so is an underscore
    | ~(?=.*~)                      # strike-through takes two
    | <(?![ \d=])|<(?=\S*@)         # tags and autolinks
    | \[(?=.*\](?:[(\[:]))|\](?=[(\[:])|\[(?=\^)  # links, images and footnotes
    | &(?=\#?\w+;)                  # entities
    | (?<![^ ])\#(?=\#*$)           # hashes that would close a heading
    """,
    re.VERBOSE,
)


def inline_text(text: str) -> str:
    """The words on one line, escaped so that they render as they were written."""
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))
