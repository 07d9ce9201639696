"""Storing a reviewer's label as a session's outcome, and undoing it."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import SessionId
from saucepan.console import cookies
from saucepan.console.dependencies import FormDep, Writer
from saucepan.console.errors import OutcomeRoute
from saucepan.console.label_forms import LabelForm, UndoForm
from saucepan.console.labelling import Labelling, outcome_stamp
from saucepan.console.rendering import link

# Each route takes its form before its caller, so that the form is kept when the sign-in has expired.
router = APIRouter(prefix="/sessions/{id}/outcome", route_class=OutcomeRoute)


@router.post("")
async def label_page(request: Request, id: SessionId, form: FormDep, caller: Writer, sessions: SessionsDep) -> Response:
    label = LabelForm.from_form(form)
    session = await Labelling(sessions, caller.tenant, id).save(label, form)
    response = RedirectResponse(link(label.back, saved=id, at=outcome_stamp(session.outcome)), 303)
    cookies.set_reviewer_name(request, response, caller.tenant, label.by or "")
    return response


@router.post("/undo")
async def undo_page(id: SessionId, form: FormDep, caller: Writer, sessions: SessionsDep) -> Response:
    undo = UndoForm.from_form(form)
    await Labelling(sessions, caller.tenant, id).undo(undo)
    return RedirectResponse(link(undo.back, session=id, saved=id, at=undo.seen), 303)
