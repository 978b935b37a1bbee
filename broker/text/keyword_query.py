"""Texts and queries in the form that the keyword index takes."""

import re
import unicodedata

from broker.text.words import STOP_WORDS, UNSPACED, fold

# A pasted page is still a query; its first terms say enough.
MAX_TERMS = 64

_CHARACTER = re.compile(f"[{UNSPACED}]")
# A term runs over hyphens, dots and apostrophes, so that "log-in" and "2.4.1" are sought as phrases.
_TERM = re.compile(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+(?:[-'._][^\W_{UNSPACED}]+)*")


def indexed_text(text: str) -> str:
    """FTS5 knows no words in unspaced scripts, so each character is made one, and a word a phrase."""
    return text if text.isascii() else _CHARACTER.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))


def match_expressions(query: str) -> list[str]:
    """FTS5 expressions to try in turn, the strictest first. Every term is quoted, so none is an operator."""
    terms = _TERM.findall(fold(unicodedata.normalize("NFKC", query)))
    terms = [term for term in terms if term not in STOP_WORDS] or terms
    pieces = [piece for term in terms for piece in _pieces(term)]
    return list(dict.fromkeys(_any_of(choice) for choice in (terms, pieces) if choice))


def _pieces(term: str) -> list[str]:
    if _CHARACTER.match(term):
        return [term[start : start + 2] for start in range(max(1, len(term) - 1))]
    return [piece for piece in term.split("-") if piece not in STOP_WORDS] or [term]


def _any_of(terms: list[str]) -> str:
    return " OR ".join(f'"{indexed_text(term)}"' for term in list(dict.fromkeys(terms))[:MAX_TERMS])
