"""From a path to a table, by whichever reader the file's content calls for."""

import re
from pathlib import Path

from broker.ingest.decoding import decode
from broker.ingest.delimited import read_delimited
from broker.ingest.nested import read_json
from broker.ingest.tables import MAX_FILE_BYTES, Table, UnreadableError, name_places

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')
_LOOKS_LIKE_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)", re.IGNORECASE)
# What a chat puts around a table that is copied from it.
_CODE_FENCE = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)


def read_table(path: Path) -> Table:
    decoded = decode(_read_bytes(path))
    text = decoded.text.lstrip("\ufeff").replace("\x00", "").replace("\r\n", "\n").replace("\r", "\n")
    if fenced := _CODE_FENCE.fullmatch(text):
        text = fenced[1]
    if not text.strip():
        raise UnreadableError("is empty; export it again.")
    if _LOOKS_LIKE_MARKUP.match(text):
        raise UnreadableError("is a web page or XML; export the feedback as CSV or JSON and import that.")
    is_json = path.suffix.lower() in _JSON_SUFFIXES or _LOOKS_LIKE_JSON.match(text)
    table = read_json(text) if is_json else read_delimited(text)
    if not table.rows and table.skipped:
        where = name_places(table.unit, [skip.place for skip in table.skipped], at_most=5)
        raise UnreadableError(f"has no usable row ({where}: {table.skipped[0].reason}); export it again.")
    if not any(row.cells for row in table.rows):
        raise UnreadableError("has no rows of feedback; check the export's filters, and export it again.")
    table.format += f", {decoded.encoding}"
    if decoded.warning:
        table.warnings.insert(0, decoded.warning)
    return table


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for, so the reading is capped too.
            if path.stat().st_size <= MAX_FILE_BYTES:
                data = file.read(MAX_FILE_BYTES + 1)
                if len(data) <= MAX_FILE_BYTES:
                    return data
    except FileNotFoundError:
        raise UnreadableError("does not exist; check the path.") from None
    except IsADirectoryError:
        raise UnreadableError(f"is a folder; name the files in it, as in {path / '*.csv'}.") from None
    except OSError as error:
        raise UnreadableError(
            f"cannot be read ({error.strerror}); check the path and its permissions."
        ) from None
    raise UnreadableError(
        f"is larger than {MAX_FILE_BYTES // 10**6} MB; export it in parts and import those."
    )
