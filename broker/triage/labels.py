"""A theme's label: the clause of a central member that best says what the members share."""

import re
from collections.abc import Iterator, Mapping, Sequence

from broker.product.passages import Tone
from broker.text.sentences import sentences_of
from broker.text.tone import PRAISE, tone_of
from broker.text.words import subject_stems, words
from broker.triage.placement import Placed

# The most central wordings, from which the label is taken.
CANDIDATES = 60
# A label fits beside its id and size in an 80-column table up to this length.
IDEAL_CHARACTERS = 56
MAX_CHARACTERS = 90
# Fewer words than this name a subject but say nothing of it.
MIN_WORDS = 3

_CLAUSE_BREAK = re.compile(
    r"[,;:] +| +[-–—]+ +|—| *\(|\) *|\.{2,} *"
    r"|,? +(?=(?:but|because|so|which|and (?:i|it|we|now|then|the)) )",
    re.IGNORECASE,
)
_OPENER = re.compile(
    r"^(?:(?:and|but|so(?! m[ua])|also|plus|then|now|because|however|though|well|oh|ok|okay|hi"
    r"|hello|hey|honestly"
    r"|unfortunately|basically|actually|anyway|yes|re|fwd|separately|lately|recently"
    r"|otherwise|(?:the|my) (?:only )?(?:problem|issue|complaint|thing) is(?: that)?)"
    r"(?![\w'’-])[\s,:!-]*|[^\w\"“$€£])+",
    re.IGNORECASE,
)
# A clause that opens so needs what came before it, or what comes after.
_LEANS = re.compile(
    r"(?:it|it's|its|this(?! app)|that|that's|they|these|those|he|she|which|if|when|whenever|since|after"
    r"|as|or|while|even|until|like|with|without|for|to|from|in|on|at|every time|especially|not"
    r"|just|then)\b"
)
_DANGLES = re.compile(r"\b(?:the|a|an|and|or|of|is|are|my|that|if|when|it|this|them)$")
_ASKS = re.compile(r"(?:why|how|where|what) (?:is|are|do|does|did|has|have|can|won)", re.IGNORECASE)
# Words that point at someone unnamed, slips, and what a PM would not put on a slide.
_JARS = re.compile(
    r"^you\b|\b(?:they|their|them|cant|wont|dont|doesnt|u|ur|stars?"
    r"|fuck\w*|shit\w*|assholes?)\b"
)


def choose_label(members: Sequence[Placed], weights: Mapping[str, float], side: Tone) -> tuple[str, str]:
    """The label and the id of the item that says it. `members` are on one side, the most central first."""
    wordings: dict[str, Placed] = {}
    for member in members:
        wordings.setdefault(member.passage.text, member)
    scale = sum(sorted(weights.values(), reverse=True)[:4]) or 1.0
    scored = [
        (member.centrality + _merit(clause, whole, weights, scale, side), clause, member.passage.item_id)
        for member in list(wordings.values())[:CANDIDATES]
        for clause, whole in _clauses(member.passage.text)
    ]
    _, clause, item_id = max(scored, key=lambda one: (round(one[0], 3), one[1]))
    return _presented(clause), item_id


def _clauses(passage: str) -> Iterator[tuple[str, bool]]:
    """Each sentence and each run of its clauses, and whether that is a whole sentence."""
    for sentence in sentences_of(passage) or [passage]:
        sentence = " ".join(sentence.split())
        breaks = list(_CLAUSE_BREAK.finditer(sentence))
        starts = [0, *(found.end() for found in breaks)]
        ends = [*(found.start() for found in breaks), len(sentence)]
        for first, start in enumerate(starts):
            for end in ends[first : first + 3]:
                clause = _OPENER.sub("", sentence[start:end]).rstrip(" .!,;:…。！")
                yield re.sub(r"[?! ]*\?$", "?", clause) or sentence, (start, end) == (0, len(sentence))


def _merit(clause: str, whole: bool, weights: Mapping[str, float], scale: float, side: Tone) -> float:
    """What a clause adds to its passage's centrality. The amounts come from reading labels, not a fit."""
    stems, spoken = subject_stems(clause), words(clause)
    shared = sorted((weights.get(root, 0.0) for root in stems), reverse=True)
    plain = " ".join(spoken)
    tone = tone_of(clause)
    merit = 0.6 * sum(shared[:4]) / scale
    merit -= 0.07 * sum(max(0.0, 1 - 10 * weight / scale) for weight in shared)  # one writer's own details
    merit -= 0.008 * max(0, len(clause) - IDEAL_CHARACTERS) + 0.3 * (len(clause) > MAX_CHARACTERS)
    merit -= 0.3 * max(0, MIN_WORDS - len(spoken)) + 0.05 * (len(spoken) == MIN_WORDS)
    merit -= 0.25 * bool(_LEANS.match(plain)) + 0.1 * bool(_DANGLES.search(plain))
    merit -= 0.3 * (clause.count("(") != clause.count(")") or clause.count('"') % 2)
    merit -= 0.1 * clause.isupper() + 0.05 * any(character.isdigit() for character in clause)
    merit -= 0.2 * (side == "complaint" and bool(PRAISE.search(plain))) + 0.1 * ("but" in spoken)
    merit -= 0.12 * len(_JARS.findall(plain))
    merit -= 0.5 * ("*" in clause or "@" in clause or "://" in clause)
    return merit + 0.04 * whole + 0.2 * (tone == side) - 0.4 * ({tone, side} == {"praise", "complaint"})


def _presented(clause: str) -> str:
    if len(clause) > MAX_CHARACTERS:
        clause = clause[: MAX_CHARACTERS - 1].rsplit(" ", 1)[0].rstrip(",;:") + "…"
    if clause.isupper():
        clause = clause.lower()
    clause = re.sub(r"\bi(?= |['’])", "I", clause)
    if _ASKS.match(clause) and not clause.endswith(("?", "…")):
        clause += "?"
    # "iPhone" keeps its small letter.
    return clause if clause[1:2].isupper() else clause[:1].upper() + clause[1:]
