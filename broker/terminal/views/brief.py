from typing import Any

from broker.terminal.keys import Key
from broker.terminal.views.cards import CardView


class BriefView(CardView):
    name = "Brief"


BRIEF_KEYS: list[Key[Any]] = []
