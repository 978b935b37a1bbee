"""The one kind of failure that is shown to a person or an agent."""


class BrokerError(Exception):
    """An expected failure. Its message names the cause and the remedy, and is shown as it stands."""
