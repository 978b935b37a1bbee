"""Product documents, whole: interviews, PRDs, notes on competitors."""

from dataclasses import dataclass

from broker.product.tables import RecordTable


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    title: str
    kind: str
    text: str


DOCUMENTS = RecordTable("documents", Document, ("id",))
