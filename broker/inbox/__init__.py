"""Requests, their moves, their store, and waiting for decisions."""
