"""The public files, and the seeded sets that are drawn from them."""

import csv
import json
import random

OFF_TOPIC = "off topic"
_TEXT_FILES = (
    "banking77_train.csv",
    "clinc150_test.jsonl",
    "reviews_evernote.jsonl",
    "reviews_spotify.jsonl",
    "reviews_with_issue.jsonl",
    "reviews_without_issue.jsonl",
)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return [{"text": row["text"], "label": row["category"]} for row in csv.DictReader(file)]
        return [json.loads(line) for line in file]


def write_texts(path, texts, prefix=""):
    """A file to import. It holds no label."""
    rows = ({"id": f"{prefix}{number}", "text": text} for number, text in enumerate(texts))
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    return path


def some_topics(rows, count, seed):
    topics = set(random.Random(seed).sample(sorted({row["label"] for row in rows}), count))
    return [row for row in rows if row["label"] in topics]


def with_off_topic(folder, seed):
    """50 of CLINC150's topics, and 500 queries that belong to none."""
    strays = random.Random(seed).sample(read_rows(folder / "clinc150_off_topic.jsonl"), 500)
    real = some_topics(read_rows(folder / "clinc150_test.jsonl"), 50, seed)
    return real + [{"text": row["text"], "label": OFF_TOPIC} for row in strays]


def many_texts(folder, count, seed=1):
    """Public texts, with a chance word put in after every eighth, so that few passages are equal."""
    texts = [row["text"].split() for name in _TEXT_FILES for row in read_rows(folder / name)]
    chance = random.Random(seed)
    vocabulary = [word for text in texts for word in text if word.isalpha()]
    for _ in range(count):
        words = list(chance.choice(texts))
        for place in range(1, len(words), 9):
            words.insert(place, chance.choice(vocabulary))
        yield " ".join(words)
