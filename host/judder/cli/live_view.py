"""The live view of `judder monitor`: a panel for each board where they fit, otherwise a row, the most urgent first."""

import heapq
import re
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from judder.board.events import Event, Notice
from judder.board.fleet import Board, Condition, Fleet
from judder.cli.messages import printable
from judder.cli.trend_chart import chart, sparkline

STYLES = {Condition.ALERT: "red", Condition.HEALTHY: "green", Condition.WAITING: "cyan"}  # the rest are yellow
URGENCY = {condition: rank for rank, condition in enumerate(Condition)}
PANEL_LINES = 8  # beside its chart
NOTICES_LEAST, NOTICES_MOST = 5, 12
SPARKLINE_WIDTH = 12


def show_live(fleet: Fleet, events: Iterable[Event]) -> None:
    """Draw `fleet` until `events`, which come from `fleet.follow`, end. The last picture stays on the screen."""
    console, view = Console(), LiveView(fleet)
    try:
        with Live(view, console=console, screen=True, refresh_per_second=4):
            for event in events:
                if isinstance(event, Notice):
                    view.add(event)
    except KeyboardInterrupt:
        pass
    view.live = False
    console.print(view)


class LiveView:
    """Every text from outside is a Text, so that Rich reads no markup in it."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self.live = True
        self._notices: deque[tuple[str, Notice]] = deque(maxlen=NOTICES_MOST)

    def add(self, notice: Notice) -> None:
        with self.fleet.lock:
            self._notices.appendleft((time.strftime("%b %d %H:%M:%S"), notice))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        lines = options.size.height - NOTICES_LEAST - 2
        with self.fleet.lock:
            boards = list(self.fleet.boards.values())
            half_height = min(4, (lines // max(1, len(boards)) - PANEL_LINES) // 2)
            if half_height >= 2:
                parts: list[RenderableType] = [_panel(board, half_height, options) for board in boards]
            else:
                parts = [_tally(boards), _table(boards, max(1, lines - 4), options)]
            spare = lines - len(console.render_lines(Group(*parts), options.reset_height(), pad=False))
            parts += self._recent(named=len(boards) != 1)[: max(0, 1 + NOTICES_LEAST + spare)]
        yield from parts
        if self.live:
            yield _line(("Ctrl-C stops this view; the boards keep watching.", "dim"))

    def _recent(self, named: bool) -> list[Text]:
        rows = [_line(("Recent events, newest first", "bold"))] if self._notices else []
        for clock, notice in self._notices:
            source = f"{printable(notice.source)}  " if named else ""
            style = "red" if notice.text.startswith("ALERT") else ""
            rows.append(_line((f"{clock}  ", "dim"), source, (printable(notice.text), style)))
        return rows


def _panel(board: Board, half_height: int, options: ConsoleOptions) -> Panel:
    scoring = board.condition in (Condition.ALERT, Condition.HEALTHY)
    score = "none"
    if board.verdict:
        side = "above" if board.verdict.anomalous else "below"
        age = "" if scoring else ", when last scored"
        score = f"{_number(board.verdict.score)}, {side} the threshold of 1{age}"
    facts = [_line(("Score   ", "bold"), score), _line(("Sensor  ", "bold"), printable(_sensor(board)))]
    headline = Text.assemble(_badge(board), "  ", printable(_explanation(board)))
    trend = chart(list(board.scores), options.max_width - 4, half_height, options.ascii_only)
    caption = Text("one bar for each window of samples, newest on the right", "dim", justify="right", no_wrap=True)
    return Panel(
        Group(headline, *facts, Text(), *trend, caption),
        title=Text(printable(board.name), "bold"),
        title_align="left",
        border_style=STYLES.get(board.condition, "yellow"),
    )


def _explanation(board: Board) -> str:
    if board.condition is Condition.ALERT:
        return f"The vibration has changed: {_in_words(board.detail)}"
    if board.condition is Condition.HEALTHY:
        if board.verdict and board.verdict.anomalous:
            return f"An odd moment ({_in_words(board.verdict.cause)}); an alert if it lasts."
        return "The machine vibrates as it did when it was learned."
    return _detail(board) or "No verdict yet."


def _in_words(cause: str) -> str:
    if not (match := re.fullmatch(r"([xyz]) (.+) (high|low)", cause)):
        return cause
    axis, what, direction = match.groups()
    where = "overall" if what == "MAD" else f"at {what}"
    return f"{'stronger' if direction == 'high' else 'weaker'} {where} on axis {axis}"


def _detail(board: Board) -> str:
    return board.detail.removeprefix(f"{board.condition}: ")


def _sensor(board: Board) -> str:
    health = board.health
    if health is None or board.condition is Condition.OFFLINE:
        return "not known"
    if health.health != "ok":
        return health.health if health.sensor == "none" else f"{health.sensor}, {health.health}"
    return (
        f"{health.sensor}, ok, {health.rate:.1f} Hz measured; {health.lost:,} samples lost, {health.clipped:,} clipped"
    )


def _tally(boards: list[Board]) -> Text:
    counts = Counter(board.condition for board in boards)
    parts = [(f"  {counts[c]:,} {c}", STYLES.get(c, "yellow")) for c in Condition if counts[c]]
    return _line((f"{len(boards):,} {'board' if len(boards) == 1 else 'boards'}:", "bold"), *parts)


def _table(boards: list[Board], room: int, options: ConsoleOptions) -> Table:
    hidden = len(boards) - room
    caption = Text(f"and {hidden:,} more, none more urgent" if hidden > 0 else "A score above 1 is unusual.", "dim")
    table = Table(box=None, pad_edge=False, collapse_padding=True, expand=True, caption=caption, caption_justify="left")
    table.add_column("board", no_wrap=True, max_width=options.max_width // 4)
    for name in ("state", "score", "trend", "rate", "seen"):
        table.add_column(name, no_wrap=True, justify="right" if name in ("score", "rate", "seen") else "left")
    table.add_column("cause", no_wrap=True, ratio=1)
    shown = heapq.nsmallest(room, boards, key=lambda board: (URGENCY[board.condition], -_last_score(board), board.name))
    for board in sorted(shown, key=lambda board: (URGENCY[board.condition], board.name)):
        table.add_row(
            Text(printable(board.name)),
            _badge(board),
            _number(board.verdict.score) if board.verdict else "",
            sparkline(list(board.scores), SPARKLINE_WIDTH, options.ascii_only),
            f"{board.health.rate:.0f} Hz" if board.health and board.health.health == "ok" else "",
            _age(board.seen),
            Text(printable(_detail(board))),
        )
    return table


def _last_score(board: Board) -> float:
    return board.verdict.score if board.verdict else 0


def _badge(board: Board) -> Text:
    weight = "bold" if board.condition in (Condition.HEALTHY, Condition.WAITING) else "bold reverse"
    return Text.assemble((board.condition.upper(), f"{weight} {STYLES.get(board.condition, 'yellow')}"))


def _number(score: float) -> str:
    return f"{score:.2f}" if score < 100 else f"{score:,.0f}" if score < 1e6 else f"{score:.0e}"


def _age(seen: float | None) -> str:
    if seen is None:
        return "never"
    seconds = time.monotonic() - seen
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min"), (1, "s")):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit} ago"
    return "now"


def _line(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")
