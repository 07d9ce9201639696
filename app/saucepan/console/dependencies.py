"""The dependencies that the console's routes declare: the signed-in caller with its role, and a posted form."""

from typing import Annotated

from fastapi import Depends, Request, Security
from fastapi.security import SecurityScopes

from saucepan.api.access import Caller
from saucepan.api.dependencies import BodyDep, admit, resources
from saucepan.console import cookies, sign_ins
from saucepan.errors import Forbidden, Unauthorized


async def get_caller(request: Request, needs: SecurityScopes) -> Caller:
    """Find the caller by the sign-in cookie. The scope that a route asks for is the role that it needs."""
    shared, cookie = resources(request), request.cookies.get(cookies.SIGN_IN, "")
    if (caller := await sign_ins.find_caller(shared.access, shared.store, cookie)) is None:
        raise Unauthorized("sign in with an API key")
    return admit(request, caller, needs.scopes[0])


async def check_origin(request: Request) -> None:
    """Refuse a form from another site. Browsers set these headers on every POST, and no page can change them."""
    if site := request.headers.get("sec-fetch-site"):
        ours = site == "same-origin"
    else:
        ours = request.headers.get("origin", "").partition("://")[2] == request.headers.get("host", "none")
    if not ours:
        raise Forbidden("this form was not sent from the console's own pages", code="cross_site")


async def get_form(request: Request, body: BodyDep) -> dict[str, str]:
    """Return the fields of a form that one of our pages posted. They are kept, so that an error page can offer them."""
    await check_origin(request)
    request.state.form = form = await body.form()
    return form


Reader = Annotated[Caller, Security(get_caller, scopes=["read"])]
Writer = Annotated[Caller, Security(get_caller, scopes=["write"])]
Admin = Annotated[Caller, Security(get_caller, scopes=["admin"])]
FormDep = Annotated[dict[str, str], Depends(get_form)]
