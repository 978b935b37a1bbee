"""Surveys that keep a response as a list of questions and answers, where a sheet would have a column each."""

from collections.abc import Mapping, Sequence

from broker.ingest.vocabulary import ANSWER_PREFIX, plain

# Within each, an earlier name beats a later one.
_QUESTION_KEYS = ("question text", "question title", "question", "field title", "field ref", "field id")
_ANSWER_KEYS = ("value free response", "value scale", "value", "answer", "text", "number")
_RATING_KINDS = {"nps": "nps", "rating": "rating", "opinion scale": "rating"}


def answer_cells(entries: Sequence[Mapping[str, str]]) -> dict[str, str] | None:
    """A cell for each flattened entry, named for its question. None where the entries name no questions."""
    cells = {}
    for entry in entries:
        facts = {plain(name): cell for name, cell in entry.items()}
        # Beside a value, the text is the question's.
        keys = (*_QUESTION_KEYS, "text") if "value" in facts else _QUESTION_KEYS
        asked = next((key for key in keys if facts.get(key)), None)
        if asked is None:
            return None
        question = facts.pop(asked)
        if kind := _RATING_KINDS.get(plain(facts.get("field type", ""))):
            question += f" ({kind})"
        if answer := next((facts[key] for key in _ANSWER_KEYS if facts.get(key)), None):
            cells[ANSWER_PREFIX + question] = answer
        else:
            # A choice, a date or a file is kept with the item, and is never its text.
            given = (
                cell for name, cell in facts.items() if not name.startswith(("field", "question", "type"))
            )
            cells[f"choices.{question.replace('?', '')}"] = ", ".join(filter(None, given))
    return cells
