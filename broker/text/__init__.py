"""Passages, embedding and search ranking."""
