"""The output schema of a tool that answers at once."""

from pydantic import BaseModel, Field, create_model


def with_data_warnings(record: type[BaseModel]) -> type[BaseModel]:
    warnings: list[str] = Field(default=[], description="Why the data is not current")
    return create_model(f"{record.__name__}Result", __base__=record, data_warnings=(list[str], warnings))
