"""Rate limits: each key has an allowance, which refills evenly."""

import ipaddress
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from starlette.types import Scope

# Some 20 MB at the worst. Beyond it, the key that was seen longest ago is forgotten.
MAX_KEYS = 100_000


@dataclass(frozen=True)
class Rate:
    burst: int
    per_second: float


class Allowances:
    def __init__(self, rate: Rate, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate = rate
        self._clock = clock
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def delay(self, key: Hashable) -> float:
        """The seconds until the key may have another turn: 0 where it may now."""
        owed = self._full_at.get(key, 0) - self._clock()
        return max(0, owed - (self._rate.burst - 1) / self._rate.per_second)

    def take(self, key: Hashable) -> None:
        now = self._clock()
        self._full_at[key] = max(self._full_at.pop(key, now), now) + 1 / self._rate.per_second
        while len(self._full_at) > MAX_KEYS or next(iter(self._full_at.values())) < now:
            self._full_at.popitem(last=False)

    def give_back(self, key: Hashable) -> None:
        if key in self._full_at:
            self._full_at[key] -= 1 / self._rate.per_second


def address_of(scope: Scope) -> str:
    """Whom a limit counts against. One IPv6 subscriber has a whole /64."""
    try:
        address = ipaddress.ip_address((scope.get("client") or [""])[0])
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)
