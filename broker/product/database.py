"""product.db: the PM's own data."""

from pathlib import Path

from broker.database import Database

PRODUCT = Database("product.db", Path(__file__).parent / "migrations")
