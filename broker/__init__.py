"""Feedback Broker. Only `broker.client` and `broker.testing` are public."""
