"""The pages that show something. buttons.py has what changes something."""

import sqlite3
import time
from collections import Counter
from contextlib import AbstractContextManager

from flask import Blueprint, Response, abort, request

from judder.service import actions, listing, queries, schema, trends
from judder.service.records import PROBLEMS, Entry, Kind, Machine
from judder.service.trends import DAY
from judder.service.web import charts
from judder.service.web.rendering import render, watch
from judder.service.web.summaries import summary

RANGES = {"hour": 3600, "day": DAY, "week": 7 * DAY, "month": 30 * DAY, "year": 365 * DAY}  # seconds
MACHINES_A_PAGE, ENTRIES_A_PAGE, RECENT_ENTRIES = 60, 30, 8
CHART_POINTS, SPARK_POINTS = 360, 72
FRESH_FOR = 5.0  # seconds by which the trends on a page may be behind
NOTABLE = (*PROBLEMS, Kind.ACTION, Kind.NOTICE)

pages = Blueprint("pages", __name__)


@pages.get("/")
def overview() -> str:
    now, wanted = time.time(), request.args.get("q", "").strip()
    with watch().lock:
        everything = [summary(machine) for machine in watch().journal.machines.values() if not machine.hidden]
        waiting = dict(watch().recorder.waiting)
    with _history() as db:
        unanswered = queries.unacknowledged(db, now - 7 * DAY)
        everything.sort(key=lambda one: (one.urgency, not unanswered[one.machine.id], one.machine.title.casefold()))
        matching = [
            one for one in everything if wanted.casefold() in f"{one.machine.title} {one.machine.name}".casefold()
        ]
        skipped = max(request.args.get("skip", 0, int), 0)
        cards = [(one, *_spark(db, one.machine, now)) for one in matching[skipped:][:MACHINES_A_PAGE]]
        recent = queries.entries(db, PROBLEMS, limit=RECENT_ENTRIES)
    return render(
        "overview.html",
        cards=cards,
        tally=Counter((one.badge, one.tone if one.problems else "ok") for one in everything),
        total=len(everything),
        troubled=[one for one in everything if one.problems],
        unanswered=unanswered,
        waiting=waiting,
        wanted=wanted,
        following=skipped + len(cards) if skipped + len(cards) < len(matching) else None,
        recent=recent,
    )


@pages.get("/machines/<int:number>")
def machine_page(number: int) -> str:
    machine, now = find_machine(number), time.time()
    with watch().lock:
        shown = summary(machine)
    chosen = request.args.get("range", "hour" if now - machine.first_seen < 3 * 3600 else "day")
    since = now - (RANGES.get(chosen) or abort(404))
    with _history() as db:
        return render(
            "machine.html",
            summary=shown,
            machine=machine,
            ranges=RANGES,
            chosen=chosen,
            charts=charts.trend_charts(trends.read(db, number, since, now, CHART_POINTS, now), since, now),
            run_hours=[trends.run_hours(db, number, start, now) for start in (since, 0)],
            entries=queries.entries(db, NOTABLE, number, limit=RECENT_ENTRIES),
            obstacle=actions.obstacle(machine, "learn"),
        )


@pages.get("/entries/<int:number>")
def entry_page(number: int) -> str:
    now = time.time()
    with _history() as db:
        entry = find_entry(number)
        machine = find_machine(entry.machine or abort(404))
        end = entry.ended or now
        margin = max((end - entry.at) / 2, 600)
        since, until = entry.at - margin, min(end + margin, now)
        trend = trends.read(db, machine.id, since, until, CHART_POINTS, now)
        return render(
            "entry.html",
            entry=entry,
            machine=machine,
            story=queries.about(db, entry),
            charts=charts.trend_charts(trend, since, until, only=2),
            spectra=entry.evidence and charts.spectra(entry.evidence),
            obstacle=actions.obstacle(machine, "accept"),
        )


@pages.get("/history")
def history_page() -> str:
    machine = find_machine(request.args.get("machine", 0, int)) if "machine" in request.args else None
    everything = "all" in request.args
    before = find_entry(request.args.get("before", 0, int)) if "before" in request.args else None
    with _history() as db:
        found = queries.entries(
            db, list(Kind) if everything else NOTABLE, machine.id if machine else None, before, ENTRIES_A_PAGE
        )
    older = found[-1].id if len(found) == ENTRIES_A_PAGE else None
    return render("history.html", entries=found, machine=machine, everything=everything, older=older)


@pages.get("/history.csv")
def history_file() -> Response:
    machine = find_machine(request.args.get("machine", 0, int)).name if "machine" in request.args else None
    lines = listing.csv_lines(listing.rows(watch().store.path, machine, 0, starts=True))
    return Response(lines, mimetype="text/csv", headers={"Content-Disposition": "attachment; filename=history.csv"})


@pages.get("/setup")
def setup_page() -> str:
    with watch().lock:
        removed = [machine for machine in watch().journal.machines.values() if machine.hidden]
        return render("setup.html", waiting=watch().recorder.waiting, removed=removed)


def find_machine(number: int) -> Machine:
    return watch().journal.machines.get(number) or abort(404)


def find_entry(number: int) -> Entry:
    with watch().lock:
        return (abs(number) < 2**63 and watch().journal.entry(number)) or abort(404)


def _history() -> AbstractContextManager[sqlite3.Connection]:
    now = time.time()
    watch().flush(now, watch().store.trends_are_due(now, FRESH_FOR))
    return schema.reading(watch().store.path)


def _spark(db: sqlite3.Connection, machine: Machine, now: float) -> tuple[str, float]:
    """The path, and the seconds that it spans: a day, or less for a new machine."""
    since = min(max(now - DAY, machine.first_seen), now - 120)
    return charts.sparkline(trends.read(db, machine.id, since, now, SPARK_POINTS, now), since, now), now - since
