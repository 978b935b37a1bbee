"""The generator's command."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from data.generate import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def generate(tmp_path):
    def run(*arguments):
        output = tmp_path / "feedback.jsonl"
        main([*arguments, "--output", str(output)])
        return [json.loads(line) for line in output.read_bytes().splitlines()]

    return run


def test_no_arguments_yield_the_committed_file():
    command = [sys.executable, "-m", "data.generate"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    committed = (ROOT / "data" / "feedback.jsonl").read_bytes()
    assert printed.splitlines(keepends=True) == committed.splitlines(keepends=True)


def test_a_seed_repeats_itself_and_differs_from_another(generate):
    first, other = generate("--seed", "7"), generate("--seed", "8")
    assert generate("--seed", "7") == first
    assert sum(a["text"] == b["text"] for a, b in zip(first, other, strict=True)) < len(first) / 10


@pytest.mark.parametrize("count", [1, 50, 2_000])
def test_count_is_exact(generate, count):
    rows = generate("--count", str(count))
    assert len(rows) == len({row["id"] for row in rows}) == count


def test_a_larger_file_keeps_the_mix_of_topics(generate):
    sample = Counter(row["topics"][0] for row in generate("--with-topics"))
    larger = Counter(row["topics"][0] for row in generate("--with-topics", "--count", "1800"))
    assert larger == {topic: 3 * count for topic, count in sample.items()}


def test_with_topics_adds_one_column_and_changes_nothing_else(generate):
    labelled = generate("--with-topics")
    assert {len(row.pop("topics")) for row in labelled} == {1, 2}
    assert labelled == generate()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--count", "0"], "--count must be between 1 and"),
        (["--count", "1000001"], "--count must be between 1 and"),
        (["--count", "many"], "'many'"),
        (["--seed", "-1"], "--seed must be 0 or more"),
        (["--colour"], "--colour"),
        (["--output", "missing/feedback.jsonl"], "missing/feedback.jsonl cannot be written"),
    ],
)
def test_a_bad_argument_gets_one_sentence(arguments, reason, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    printed = capsys.readouterr()
    assert (stopped.value.code, printed.out) == (2, "")
    [sentence] = printed.err.splitlines()
    assert reason in sentence
