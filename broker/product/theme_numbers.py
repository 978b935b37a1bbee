"""Carrying the count of theme ids from one product.db to the one that replaces it."""

import sqlite3


def continue_theme_numbers(db: sqlite3.Connection, replaced: sqlite3.Connection) -> None:
    """Make `db` give no theme id that `replaced` has given: people and documents still cite those."""
    for row in replaced.execute("SELECT * FROM theming"):
        db.execute(
            f"INSERT INTO theming ({', '.join(row.keys())}) VALUES ({', '.join('?' * len(row))}) "
            "ON CONFLICT (only_row) DO UPDATE SET last_theme = max(last_theme, excluded.last_theme)",
            tuple(row),
        )
