"""Signing in and out."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from saucepan.api.dependencies import ResourcesDep
from saucepan.console import cookies, sign_ins
from saucepan.console.dependencies import FormDep, check_origin
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import OwnPath, own_path
from saucepan.console.rendering import render
from saucepan.errors import Unavailable

router = APIRouter(route_class=PageRoute)


@router.get("/signin")
async def signin_form(request: Request, resources: ResourcesDep, back: Annotated[OwnPath, Query()] = "/") -> Response:
    if not resources.access.keys:
        return RedirectResponse(back, 303)
    return render(request, "signin", {"fields": {"back": back}, "refused": False})


@router.post("/signin")
async def signin_page(request: Request, form: FormDep, resources: ResourcesDep) -> Response:
    """Sign in, and go to `back`. With `resume`, the form also holds a label, and the browser posts it there."""
    if (key := resources.access.known_key(form.get("key", "").strip())) is None:
        fields = {name: value for name, value in form.items() if name != "key"}
        return render(request, "signin", {"fields": fields, "refused": True}, 401)
    if "resume" in form:
        response = RedirectResponse(own_path(form["resume"]), 307)
    else:
        response = RedirectResponse(own_path(form.get("back", "")), 303)
    cookies.set_cookie(request, response, cookies.SIGN_IN, sign_ins.new_cookie(key), sign_ins.SIGN_IN_SECONDS)
    return response


@router.post("/signout", dependencies=[Depends(check_origin)])
async def signout_page(request: Request, resources: ResourcesDep) -> Response:
    response: Response = RedirectResponse("/", 303)
    try:
        await sign_ins.sign_out(resources.access, resources.store, request.cookies.get(cookies.SIGN_IN, ""))
    except Unavailable as error:
        request.state.error = error
        detail = "you are signed out here, but the store did not answer, so a copy of the cookie works until it expires"
        response = PageRoute.show_error(request, Unavailable(detail))
    response.delete_cookie(cookies.SIGN_IN)
    response.delete_cookie(cookies.NAME)
    return response
