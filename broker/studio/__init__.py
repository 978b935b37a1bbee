"""Product documents, read-only SQL and the data of charts."""
