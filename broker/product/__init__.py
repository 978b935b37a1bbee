"""product.db: its schema and its queries."""
