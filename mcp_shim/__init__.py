"""The stdio relay between an agent's client and the broker. It imports only the standard library."""

__version__ = "0.1.0"
