"""Storing a reviewer's label as a session's outcome."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import SessionId
from saucepan.console.dependencies import FormDep, Writer
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import own_path
from saucepan.console.rendering import render
from saucepan.errors import Invalid
from saucepan.reading.documents import UnparsedOutcome

router = APIRouter(route_class=PageRoute)

_EXPECTED = {"choice": "one letter, such as B", "number": "a number, such as 12.5"}


@router.post("/sessions/{id}/outcome")
async def label_page(request: Request, id: SessionId, form: FormDep, caller: Writer, sessions: SessionsDep) -> Response:
    back = own_path(form.get("back", ""))
    if "wrong" in form:
        outcome = UnparsedOutcome("", correct=False, is_gold=False, key=form["wrong"])
    else:
        outcome = UnparsedOutcome(form.get("gold", ""), correct=True, is_gold=True, key=form.get("pick"))
    try:
        await sessions.set_outcome(caller.tenant, id, outcome)
    except Invalid as error:
        session = (await sessions.get(caller.tenant, id)).session
        expected = _EXPECTED.get(session.settings.answer_kind, "an answer")
        fault = {"typed": outcome.text, "detail": f"That cannot be read as an answer; type {expected}"}
        return render(request, "session", {"session": session, "back": back, "fault": fault}, error.status)
    return RedirectResponse(back, 303)
