"""These tests share one real broker, as starting one costs more than any of them."""

import asyncio
import itertools
import threading
from contextlib import aclosing

import pytest

from broker.client import Channel, Reviewer
from broker.testing import RunningBroker
from mcp_shim.home import Home
from tests.support.http import TOKEN, HttpBroker, serving_http, web_client
from tests.support.oauth import add_users

_visitors = itertools.count(1)


@pytest.fixture(scope="session")
def _shared_broker(tmp_path_factory):
    """It runs on a loop of its own, since each test has a new one."""
    home = Home(tmp_path_factory.mktemp("http"))
    add_users(home, "ana", "ben")
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    serving = serving_http(home)
    try:
        served = asyncio.run_coroutine_threadsafe(serving.__aenter__(), loop).result()
        yield served
        asyncio.run_coroutine_threadsafe(serving.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.fixture
async def team(_shared_broker, monkeypatch):
    """The shared broker, with the users ana and ben. Each test's requests count against their own limits."""
    home, url = _shared_broker.home, _shared_broker.url
    monkeypatch.setenv("FEEDBACK_BROKER_HOME", home.path)
    async with aclosing(Channel(home)) as channel, web_client(url, TOKEN) as web, web_client(url) as stranger:
        stranger.headers["X-Forwarded-For"] = f"127.0.1.{next(_visitors)}"
        pm = Reviewer(channel, via="client")
        yield HttpBroker(RunningBroker(home, {}, pm), url, web, stranger)
        for request in await pm.pending():
            await pm.reject(request.id, "The test is over")
    with open(home.log) as log:
        assert "Traceback" not in log.read()
