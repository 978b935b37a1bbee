from broker.tools.registry import BrokerServer
from broker.tools.review import Review


def add_brief_tools(server: BrokerServer, review: Review) -> None:
    pass
