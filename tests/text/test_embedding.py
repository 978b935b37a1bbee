import numpy as np
import pytest

from broker.progress import Progress
from broker.text.embedding import load_embedder
from broker.text.model_files import ModelUnavailableError

TEXTS = ["The app crashes at launch", "It force closes when I open it", "Please add euro invoices"]


@pytest.fixture(params=["fast", "accurate"])
def embedder(request):
    try:
        return load_embedder(request.param, download=Progress())
    except ModelUnavailableError as error:
        pytest.skip(f"The accurate model {error}")


def test_vectors_follow_meaning_and_not_their_batch(embedder):
    crash, closes, euros = together = embedder.embed([*TEXTS, "word " * 600 + "\ud800"])[:3]

    assert crash @ closes > crash @ euros + 0.1
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    assert np.allclose(embedder.embed([TEXTS[1].upper()])[0], closes, atol=1e-5)
