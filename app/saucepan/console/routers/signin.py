"""Signing in and out."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from saucepan.api.dependencies import ResourcesDep
from saucepan.console import cookies
from saucepan.console.dependencies import FormDep, check_origin
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import own_path
from saucepan.console.rendering import render

router = APIRouter(route_class=PageRoute)


@router.post("/signin")
async def signin_page(request: Request, form: FormDep, resources: ResourcesDep) -> Response:
    back = own_path(form.get("back", ""))
    if (key := resources.access.known_key(form.get("key", "").strip())) is None:
        return render(request, "signin", {"back": back, "refused": True}, 401)
    response = RedirectResponse(back, 303)
    cookies.sign_in(request, response, key)
    return response


@router.post("/signout", dependencies=[Depends(check_origin)])
async def signout_page() -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(cookies.SIGN_IN)
    return response
