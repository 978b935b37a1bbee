"""Which embedder an import uses. Vectors of two embedders cannot be compared, so a store keeps its own."""

import threading
from collections.abc import Collection
from contextlib import suppress

from broker.errors import BrokerError
from broker.product.vectors import EmbedderName
from broker.progress import Progress
from broker.settings import EmbedderChoice
from broker.text.embedding import Embedder, load_embedder
from broker.text.model_files import ModelUnavailableError

# About 35,000 short tickets or 12,000 reviews: two minutes of one core with the accurate model.
MAX_AUTO_WORDS = 400_000


def choose_embedder(
    asked: EmbedderChoice, recorded: EmbedderName | None, texts: Collection[str], progress: Progress
) -> tuple[EmbedderName, list[str]]:
    """The embedder for an import of `texts`, and warnings. A first import downloads the model here."""
    name, warnings = _preferred(asked, recorded, texts)
    if recorded or name == "fast":
        return name, warnings
    try:
        load_embedder("accurate", download=progress)
    except ModelUnavailableError as error:
        if asked == "accurate":
            raise BrokerError(
                f"The accurate model {error}; try again once that is mended, "
                "or set FEEDBACK_BROKER_EMBEDDER=fast, which needs no download."
            ) from error
        return "fast", [
            f"The accurate model {error}, so this home keeps to the fast embedder, which is rougher. "
            "Once that is mended, switch with `feedback-broker themes rebuild --embedder accurate`."
        ]
    return "accurate", []


def preload_embedder(asked: EmbedderChoice, recorded: EmbedderName | None, texts: Collection[str]) -> None:
    """Start loading the likely choice, if it is on this machine. That needs no GIL, so other work goes on."""
    name, _ = _preferred(asked, recorded, texts)

    def load() -> None:
        with suppress(Exception):  # the failure is met again, and told, by whoever needs the model
            load_embedder(name)

    threading.Thread(target=load).start()


def _preferred(
    asked: EmbedderChoice, recorded: EmbedderName | None, texts: Collection[str]
) -> tuple[EmbedderName, list[str]]:
    if recorded:
        if asked not in ("auto", recorded):
            raise BrokerError(
                f"The stored themes were made with the {recorded} embedder and cannot be mixed with the "
                f"{asked} one; set the embedder to auto, "
                f"or switch with `feedback-broker themes rebuild --embedder {asked}`."
            )
        return recorded, []
    if asked == "fast":
        return "fast", []
    if asked == "auto" and (count := sum(len(text.split()) for text in set(texts))) > MAX_AUTO_WORDS:
        return "fast", [
            f"At {count:,} words this import is too large for the accurate embedder to be quick, so this "
            "home uses the fast one, which is rougher. To switch, run "
            "`feedback-broker themes rebuild --embedder accurate`."
        ]
    return "accurate", []


def chosen_embedder(name: EmbedderName, progress: Progress) -> Embedder:
    """The store's own embedder, fetched again if its files have gone."""
    try:
        return load_embedder(name, download=progress)
    except ModelUnavailableError as error:
        raise BrokerError(
            f"The stored themes need the accurate model, which {error}; try again once that is mended, "
            "or switch with `feedback-broker themes rebuild --embedder fast`, which needs no download."
        ) from error
