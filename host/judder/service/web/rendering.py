"""Filling in a template with what every page shows."""

import time
from typing import Any, cast

from flask import current_app, get_flashed_messages, request, session

from judder import about
from judder.reports.writing import templates
from judder.service import wording
from judder.service.records import Kind
from judder.service.watch import Watch
from judder.service.web.addresses import is_loopback
from judder.service.web.summaries import tone_of

TEMPLATES = templates("judder.service.web")
TEMPLATES.globals.update(about=about, is_loopback=is_loopback, tone_of=tone_of, wording=wording, Kind=Kind)


def watch() -> Watch:
    return cast(Watch, current_app.extensions["watch"])


def render(template: str, **values: Any) -> str:
    is_update = "X-Update" in request.headers  # from live.js, which must not use up a message for the person
    return TEMPLATES.get_template(template).render(
        now=time.time(),
        path=request.path,
        who=session.get("who", ""),
        admitted=session.get("admitted", False),
        answers=[] if is_update else get_flashed_messages(with_categories=True),
        watch=watch(),
        **values,
    )
