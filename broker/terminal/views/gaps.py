from typing import Any

from broker.terminal.keys import Key
from broker.terminal.views.cards import CardView


class GapsView(CardView):
    name = "Gaps"


GAP_KEYS: list[Key[Any]] = []
