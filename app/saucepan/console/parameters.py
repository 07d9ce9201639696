"""What the pages' query strings and forms have in common."""

import re
from typing import Annotated, Any, Self

from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, ValidationError, model_validator

from saucepan.api.parameters import QueryModel
from saucepan.errors import Forbidden

# A path of this site, in printable ASCII. Browsers read `//host` and `/\host` as another site.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")


def own_path(address: str) -> str:
    """Return `address` if it is a page of ours, and otherwise the first page."""
    return address if _OWN_PATH.fullmatch(address) else "/"


OwnPath = Annotated[str, AfterValidator(own_path)]


class PageParameters(QueryModel):
    """The base of every page's parameters. Unknown ones are ignored, since chat and mail programs add their own."""

    @classmethod
    def from_form(cls, form: dict[str, str]) -> Self:
        """Validate a posted form, and report its faults as FastAPI does those of a query."""
        try:
            return cls.model_validate(form)
        except ValidationError as error:
            raise RequestValidationError([each | {"loc": ("form", *each["loc"])} for each in error.errors()]) from None

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A form says "any" with an empty value."""
        return {name: value for name, value in values.items() if value != ""}


class TenantForm(PageParameters):
    """A form that names the tenant whose page drew it, since another tab may have signed in to a different one."""

    tenant: str | None = None

    def check_tenant(self, tenant: str) -> None:
        if self.tenant not in (None, tenant):
            detail = "this page belongs to another tenant than the key that you are now signed in with"
            raise Forbidden(detail, code="other_tenant")
