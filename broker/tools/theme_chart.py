"""The weekly counts that the theme-trend app draws."""

from dataclasses import asdict
from typing import Any

from broker.product.theme_weeks import theme_weeks
from broker.tools.registry import BrokerServer
from broker.tools.review import read_product
from mcp_shim.home import Home

# A year of bars can still be told apart in a chat on a phone.
CHARTED_WEEKS = 52


def add_theme_chart(server: BrokerServer, home: Home) -> None:
    async def weeks_of(result: dict[str, Any]) -> dict[str, Any]:
        # A result that the PM has held back has no theme, and gets no chart.
        if (theme_id := result.get("theme_id")) is None:
            return {}
        weeks = await read_product(home, lambda db: theme_weeks(db, theme_id, CHARTED_WEEKS))
        return {"feedback-broker/weeks": [asdict(w) | {"last_day": w.last_day.isoformat()} for w in weeks]}

    server.add_app_data("get_theme", weeks_of)
