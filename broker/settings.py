"""Settings: a flag beats a variable, which beats config.toml in the home."""

import tomllib
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from broker.errors import BrokerError
from mcp_shim.home import Home

ReviewMode = Literal["default", "all", "none"]
EmbedderChoice = Literal["auto", "accurate", "fast"]
VARIABLE_PREFIX = "FEEDBACK_BROKER_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=VARIABLE_PREFIX, env_ignore_empty=True, frozen=True)

    review: ReviewMode = Field("default", description="default, all or none")
    embedder: EmbedderChoice = Field("auto", description="auto, accurate or fast")
    port: Annotated[int, Field(ge=0, le=65535)] | Literal["off"] = Field(
        9876, description='a port number or "off"'
    )
    redact: bool = Field(True, description="true or false")
    bell: bool = Field(True, description="true or false")
    title: bool = Field(True, description="true or false")
    notify: bool = Field(True, description="true or false")


def load_settings(home: Home, **flags: Any) -> Settings:
    """The settings in force. A flag that is None was not given."""
    in_file = _read_config(home.config)
    in_variables = EnvSettingsSource(Settings)()
    in_flags = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**(in_file | in_variables | in_flags))
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if name not in Settings.model_fields:
            known = ", ".join(Settings.model_fields)
            raise BrokerError(f"{home.config} has the unknown key `{name}`; the keys are {known}.") from None
        if name in in_flags:
            place = f"--{name}"
        elif name in in_variables:
            place = VARIABLE_PREFIX + name.upper()
        else:
            place = f"`{name}` in {home.config}"
        choices = Settings.model_fields[name].description
        raise BrokerError(f"{place} is {problem['input']!r}; set it to {choices}.") from None


def _read_config(path: str) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise BrokerError(f"Cannot read {path} ({error}); correct it or remove it.") from None
