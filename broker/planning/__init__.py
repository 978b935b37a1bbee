"""Backlog, capacity, dependencies and sprint fit."""
