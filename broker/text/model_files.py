"""Where the models' files are, and fetching the one model that does not come in a package."""

import importlib.util
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from broker.errors import BrokerError
from broker.progress import Progress

MINILM_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_MINILM_FILES = ("tokenizer.json", "onnx/model.onnx")


class ModelUnavailableError(BrokerError):
    """The accurate model is not on this machine and could not be fetched. The message is the cause."""


@dataclass(frozen=True, slots=True)
class ModelFiles:
    tokenizer: Path
    weights: Path


def wordllama_files() -> ModelFiles:
    # Located, not imported: importing it configures logging, and its loader fails on tokenizers 1.0.
    spec = importlib.util.find_spec("wordllama")
    if spec is None or spec.origin is None:
        raise BrokerError("The wordllama package is missing; install feedback-broker again.")
    folder = Path(spec.origin).parent
    return ModelFiles(
        folder / "tokenizers" / "l2_supercat_tokenizer_config.json",
        folder / "weights" / "l2_supercat_256.safetensors",
    )


def cached_minilm_files() -> ModelFiles | None:
    """The copy on this machine, if there is one. Never touches the network."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(MINILM_REPOSITORY, name) for name in _MINILM_FILES]
    paths = [Path(path) for path in found if isinstance(path, str)]
    return ModelFiles(*paths) if len(paths) == len(_MINILM_FILES) else None


def download_minilm_files(progress: Progress) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]
            progress.begin("Downloading the model", options.get("total"), "bytes")
            progress.advance(options.get("initial", 0))

        def update(self, n: float | None = 1) -> None:
            progress.advance(int(n or 0))

        # With these two, a chunked (Xet) download keeps to one bar and does not count its bytes twice.
        def update_transfer(self, n: float) -> None:
            pass

        def set_transfer_postfix_str(self, text: str, refresh: bool) -> None:
            pass

    # Its notes on retries and tokens would tear the progress bar; a failure is told by the caller.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        paths = [Path(hf_hub_download(MINILM_REPOSITORY, name, tqdm_class=Bar)) for name in _MINILM_FILES]
    except Exception as error:  # the client, its transports and the disk share no narrower class
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0].partition(". ")[0] or type(cause).__name__
        raise ModelUnavailableError(f"could not be downloaded ({reason.rstrip('.')})") from error
    return ModelFiles(*paths)
