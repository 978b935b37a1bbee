"""Checking passwords, no faster than a person mistypes them."""

import time
from collections.abc import Callable, Hashable

import anyio
import anyio.to_thread

from broker.inbox.passwords import is_password
from broker.inbox.users import Account, Users
from broker.server.http.rates import Allowances, Rate

# Wrong passwords for one name from one address.
PAIR_RATE = Rate(burst=5, per_second=1 / 60)
# For one name from everywhere. It refills faster than one address may guess, so one cannot lock a user out.
NAME_RATE = Rate(burst=20, per_second=2 / 60)
# From one address for all names.
ADDRESS_RATE = Rate(burst=30, per_second=6 / 60)
# Each hash takes 64 MiB and a core.
_HASHES_AT_ONCE = 2


class Throttled(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class PasswordCheck:
    def __init__(self, users: Users, clock: Callable[[], float] = time.monotonic) -> None:
        self._users = users
        self._allowances = [Allowances(rate, clock) for rate in (PAIR_RATE, NAME_RATE, ADDRESS_RATE)]
        self._hashing = anyio.CapacityLimiter(_HASHES_AT_ONCE)

    async def account(self, name: str, password: str, address: str) -> Account | None:
        """The account, where the password is right. A name that is nobody's is treated like any other."""
        guessed = name.lower()[:80]
        keys: list[Hashable] = [(guessed, address), guessed, address]
        limits = list(zip(self._allowances, keys, strict=True))
        if delay := max(allowances.delay(key) for allowances, key in limits):
            raise Throttled(delay)
        for allowances, key in limits:  # before the hash, so that guesses sent together all count
            allowances.take(key)
        account = self._users.find(name)
        known_hash = account.password_hash if account else None
        if not await anyio.to_thread.run_sync(is_password, password, known_hash, limiter=self._hashing):
            return None
        for allowances, key in limits:
            allowances.give_back(key)
        return account
