"""Finding the quotes in a draft, and the items that they cite: `"words" [item-id]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from broker.text.redaction import MASK

# Shorter than this, words in quotation marks with no citation are a name: the "Export all" button.
MIN_UNCITED_WORDS = 3
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u3040-\u30ff\u3400-\u9fff]+")

_ALWAYS_OPENS, _ALWAYS_CLOSES = "„«「『", "»」』"
_MARK = re.compile(rf"[\"“”{_ALWAYS_OPENS}{_ALWAYS_CLOSES}]|['’](?!\w)")
_SINGLE_OPENING = re.compile(r"(?<!\w)['‘](?=\S)")
# A mask cites nothing, but an id may hold one.
_ID = rf"(?!{MASK.pattern})\[((?:\\.|{MASK.pattern}|[^\[\]\\\n]){{1,200}})\]"
_CITATIONS = re.compile(rf"[*_.,;:]{{0,4}}[\s>]{{0,8}}(?:[-–—]{{1,2}} ?)?\(?((?:{_ID}[,;]? ?)+)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_QUOTE_BAR = re.compile(r"^[ \t]*(?:>[ \t]?)+", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1", re.MULTILINE | re.DOTALL)
_CODE_SPAN = re.compile(r"(?<!\\)`[^`\n]+`")
# A blank line, or a line that begins a list item, a heading or a table's row.
_BLOCK_BREAK = re.compile(r"\n(?=[ \t>]*(?:\r?\n|[-*+] |\d{1,9}[.)] |#{1,6} |\|))")
_BARE_BLOCK_QUOTE = re.compile(rf"\s*>(.+?)(?=[-–—(\s>]{{0,8}}{_ID}\)?\.?\s*\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Citation:
    words: str  # as written, with any Markdown
    item_ids: tuple[str, ...]  # none where the quote cites nothing
    line: int  # of its last character, from 0


def unescaped(markdown: str) -> str:
    return _ESCAPE.sub(r"\1", markdown)


def find_citations(markdown: str) -> list[Citation]:
    code = bytearray(len(markdown))
    for found in (*_FENCE.finditer(markdown), *_CODE_SPAN.finditer(markdown)):
        code[found.start() : found.end()] = b"\1" * len(found[0])
    citations, offset, line = [], 0, 0
    for block in _BLOCK_BREAK.split(markdown):
        for start, end, item_ids in sorted(_quotes(block)):
            words = " ".join(_QUOTE_BAR.sub("", f"x{block[start:end]}")[1:].split())
            # Strings in code are no quotes, unless they claim to be by citing an item.
            is_long_prose = len(_WORD.findall(words)) >= MIN_UNCITED_WORDS and not code[offset + start]
            if item_ids or is_long_prose:
                citations.append(Citation(words, item_ids, line + block.count("\n", 0, end)))
        offset += len(block) + 1
        line += block.count("\n") + 1
    return citations


def _quotes(block: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Each quote's span and ids. Where its marks do not pair, the longer reading is the one checked."""
    opened: list[int] = []
    uncited: list[tuple[int, int]] = []
    after_last = 0
    for mark in _MARK.finditer(block):
        at = mark.start()
        if at < after_last:
            continue
        cited = _CITATIONS.match(block, mark.end())
        is_single = mark[0] in "'’"
        opens = not is_single and _opens(block, at)
        if cited and not (opens and not opened and mark.end() == cited.start(1)):
            if is_single and opened:
                continue
            if is_single:
                opening = _SINGLE_OPENING.search(block, uncited[-1][1] + 1 if uncited else after_last, at)
                if opening is None:
                    continue
                start = opening.end()
            else:
                start = opened[0] if opened else uncited.pop()[0] if uncited else after_last
            yield start, at, _ids(cited[1])
            opened, after_last = [], cited.end()
        elif opens:
            opened.append(mark.end())
        elif opened and not is_single:
            start = opened.pop()
            if not opened:
                uncited.append((start, at))
    if not after_last and (bare := _BARE_BLOCK_QUOTE.match(block)):
        yield bare.start(1), bare.end(1), (unescaped(bare[2]).strip(),)
    else:
        yield from ((start, end, ()) for start, end in uncited)


def _opens(block: str, at: int) -> bool:
    if block[at] in _ALWAYS_OPENS + _ALWAYS_CLOSES + "”":
        return block[at] in _ALWAYS_OPENS
    before, after = block[max(0, at - 3) : at].rstrip("*_")[-1:], block[at + 1 : at + 2]
    if block[at] == "“":  # German closes with it
        return not (before.strip() and block.rfind("„", 0, at) > block.rfind("“", 0, at))
    return bool(after.strip()) and (not before.strip() or before in "([{>|:：-–—'‘\"/=" or _is_wide(before))


def _is_wide(character: str) -> bool:
    return "\u3040" <= character <= "\u9fff"


def _ids(citations: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(unescaped(one).strip(" `") for one in re.findall(_ID, citations)))
