"""Creating and changing a profile."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import ProfileName
from saucepan.certify.promises import publish
from saucepan.console.dependencies import Admin, FormDep
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import TenantForm
from saucepan.console.profile_form import INPUTS, SECTIONS, input_at_fault, patch_of, texts_of
from saucepan.console.profile_status import ProfileStatus
from saucepan.console.rendering import render
from saucepan.core.digests import digest
from saucepan.core.limits import NAME_PATTERN
from saucepan.core.profiles import Profile
from saucepan.core.promise.records import Promise
from saucepan.core.promise.setups import changed_names
from saucepan.core.promise.views import promise_view
from saucepan.errors import Invalid, SaucepanError, invalid
from saucepan.service.profiles import etag, patched

# Each route takes its form before its caller, so that the form is kept when the sign-in has expired.
router = APIRouter(route_class=PageRoute)


class EditForm(TenantForm):
    # The version that the inputs were filled from.
    version: int = Field(ge=0, lt=2**31)
    # The digest of the changes whose effect the admin has been shown.
    reviewed: str | None = None


@router.get("/new-profile")
async def new_profile_page(request: Request, caller: Admin) -> Response:
    return _form_page(request, None, {})


@router.post("/new-profile")
async def create_profile(request: Request, form: FormDep, caller: Admin, sessions: SessionsDep) -> Response:
    name = form.get("name", "").strip()
    try:
        TenantForm.from_form(form).check_tenant(caller.tenant)
        # A browser cannot ask for the addresses /profiles/. and /profiles/..
        if not re.fullmatch(NAME_PATTERN, name) or name in (".", ".."):
            raise invalid("name", "must have 1 to 128 letters, digits, dots, colons, hyphens or underscores")
        if any(each.name == name for each in await sessions.profiles.latest(caller.tenant)):
            raise invalid("name", "is taken; choose another, or change that profile on its own page")
        await sessions.profiles.add(caller.tenant, name, patched(Profile(), patch_of(Profile(), form)))
    except SaucepanError as error:
        return _form_page(request, None, form, error)
    return RedirectResponse(f"/profiles/{name}", 303)


@router.get("/profiles/{name}/edit")
async def edit_profile_page(request: Request, name: ProfileName, caller: Admin, sessions: SessionsDep) -> Response:
    profile = await sessions.profiles.get(caller.tenant, name)
    return _form_page(request, profile, texts_of(profile))


@router.post("/profiles/{name}/edit")
async def change_profile(
    request: Request, name: ProfileName, form: FormDep, caller: Admin, sessions: SessionsDep
) -> Response:
    """Show what the changes would do, and store them when the same ones are sent again."""
    edit = EditForm.from_form(form)
    try:
        edit.check_tenant(caller.tenant)
        patch = patch_of(await sessions.profiles.get(caller.tenant, name, edit.version), form)
        # If another version was stored meanwhile, the admin's own changes are laid over it.
        latest = await sessions.profiles.get(caller.tenant, name)
        wanted = patched(latest, patch)
        sessions.profiles.check(wanted)
        if latest.version == edit.version and edit.reviewed == digest(texts_of(wanted)):
            await sessions.profiles.update(caller.tenant, name, patch, [etag(latest)])
            return RedirectResponse(f"/profiles/{name}", 303)
    except SaucepanError as error:
        return _form_page(request, Profile(name=name, version=edit.version), form, error)
    review = _review(await sessions.promises.get(caller.tenant, name), latest, wanted)
    return _form_page(request, latest, texts_of(wanted), review=review | {"overtaken": latest.version != edit.version})


def _review(promise: Promise, latest: Profile, wanted: Profile) -> dict[str, Any]:
    """Return what the page says of a change. It is worked out by the code that would store it."""
    after, stored = publish(promise, latest, wanted, datetime.now(UTC))
    old, new = texts_of(latest), texts_of(stored or wanted)
    return {
        "digest": digest(texts_of(wanted)),
        "changes": [(each, old[name], new[name]) for name, each in INPUTS.items() if old[name] != new[name]],
        "follows_certificate": new != texts_of(wanted),
        "before": promise,
        "after": after,
        "restarting": changed_names(promise.evidence.settings, after.evidence.settings),
        "resumes": bool(after.evidence.setup or after.evidence.calibration),
        "status": ProfileStatus(stored or wanted, promise_view(after)),
    }


def _form_page(
    request: Request,
    profile: Profile | None,
    texts: Mapping[str, str],
    error: SaucepanError | None = None,
    review: Mapping[str, Any] | None = None,
) -> Response:
    """Return the form, for a new profile if `profile` is None."""
    if error:
        request.state.error = error
    values = {
        "profile": profile,
        "sections": SECTIONS,
        "texts": texts,
        "error": error,
        "at_fault": input_at_fault(error) if isinstance(error, Invalid) else None,
        "review": review,
    }
    return render(request, "profile_form", values, error.status if error else 200)
