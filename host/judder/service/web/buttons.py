"""What the page's buttons do. Each goes back to a page, which then says what came of it."""

import time

from flask import Blueprint, abort, flash, redirect, request, session
from flask.typing import ResponseReturnValue

from judder.errors import ConfirmationError, JudderError
from judder.service import actions
from judder.service.records import Entry, Kind, Machine
from judder.service.web.pages import find_entry, find_machine
from judder.service.web.rendering import render, watch

NAME_MAX, NOTE_MAX = 40, 1000  # characters

buttons = Blueprint("buttons", __name__)


@buttons.post("/entries/<int:number>/acknowledge")
def acknowledge(number: int) -> ResponseReturnValue:
    with watch().lock:
        entry, note = find_entry(number), _text("note", NOTE_MAX)
        if note or not entry.acknowledged:
            done = "Noted" if entry.acknowledged else "Acknowledged"
            _record(find_machine(entry.machine or abort(404)), f"{done}: {note}" if note else done, entry)
    return redirect(f"/entries/{number}", 303)


@buttons.post("/machines/<int:number>/<any(learn, accept, undo, silence):action>")
def act(number: int, action: str) -> ResponseReturnValue:
    machine = find_machine(number)
    entry = find_entry(request.form.get("entry", 0, int)) if "entry" in request.form else None
    back = f"/entries/{entry.id}" if entry else f"/machines/{number}"
    seconds, confirmed = request.form.get("seconds", 0, int), "confirmed" in request.form
    try:
        done = actions.carry_out(watch(), machine, action, entry, seconds, confirmed)
    except ConfirmationError as error:
        doubt = error.reason.removeprefix(f"{machine.source}: ")
        return render("confirm.html", machine=machine, action=action, doubt=doubt, form=request.form, back=back)
    except JudderError as error:
        flash(str(error).removeprefix(f"{machine.source}: "), "refused")
    else:
        with watch().lock:
            _record(machine, done, entry and find_entry(entry.id))
        flash(done, "done")
    return redirect(back, 303)


@buttons.post("/machines/<int:number>/rename")
def rename(number: int) -> ResponseReturnValue:
    with watch().lock:
        machine, label = find_machine(number), _text("label", NAME_MAX)
        if label != machine.label:
            before, machine.label = machine.title, label
            watch().store.save(machine)
            _record(machine, f"Renamed: It was called {before}.")
    return redirect(f"/machines/{number}", 303)


@buttons.post("/machines/<int:number>/remove")
def remove(number: int) -> ResponseReturnValue:
    with watch().lock:
        machine = find_machine(number)
        if Kind.OUTAGE not in machine.open:  # since the page was drawn; removing it would end an alert that lasts
            flash("It is back online, so it was not removed.", "refused")
            return redirect(f"/machines/{number}", 303)
        watch().journal.hide(machine, time.time())
        _record(machine, "Removed from the page")
    flash(f"{machine.title} is removed: It comes back if its board reports again.", "done")
    return redirect("/", 303)


@buttons.post("/setup/test")
def send_test() -> ResponseReturnValue:
    for address in watch().outbox.addresses:
        if address.send("judder: test", f"{_who()} is testing the notifications. They work.", "info"):
            flash(f"Sent: Address {address.name} has taken the test.", "done")
        else:
            flash(f"Address {address.name} did not take the test. `apprise -vv -b test URL` shows why.", "refused")
    return redirect("/setup", 303)


def _record(machine: Machine, done: str, about: Entry | None = None) -> None:
    """Whatever a person does about an entry acknowledges it."""
    watch().journal.add(machine, Kind.ACTION, time.time(), done, who=_who(), about=about and about.id)
    if about:
        about.acknowledged = True
        watch().store.save(about)


def _who() -> str:
    """The name that the person has given, which the browser remembers; or else their address."""
    if "who" in request.form:
        session["who"], session.permanent = _text("who", NAME_MAX), True
    return str(session.get("who") or request.remote_addr)


def _text(field: str, most: int) -> str:
    """As one line."""
    return " ".join(request.form.get(field, "").split())[:most]
