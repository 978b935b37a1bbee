"""Make other people's text inert and visible before it reaches a terminal."""

import re

_ACTIVE = re.compile(
    "["
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, but for tab and line feed
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # direction marks, overrides and isolates
    "\u00ad\u180e\u200b\u2060-\u2064\u206a-\u206f\ufeff\ufff9-\ufffb"  # invisible formatting
    "\u2028\u2029"  # line and paragraph separators
    "\ud800-\udfff"  # lone surrogates, which cannot be encoded
    "\U000e0000-\U000e007f\U000e0100-\U000e01ef"  # tags and selectors, which can spell hidden text
    "]"
)


def clean(text: str) -> str:
    """The text with each character that would act or hide spelled out, as in `<U+001B>`."""
    return _ACTIVE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def masked(text: str) -> str:
    """Like `clean`, but one mark for one character, for text that has a cursor in it."""
    return _ACTIVE.sub("\ufffd", text).replace("\t", " ")
