"""What all sections of a config share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from causal.base.errors import unknown

Count = Annotated[int, Field(strict=True, ge=0)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class UnknownKey(ValueError):
    """Its arguments are the key and the message."""


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def suggest_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            for key in given:
                if key not in cls.model_fields:
                    raise UnknownKey(key, unknown("key", key, cls.model_fields))
        return given
