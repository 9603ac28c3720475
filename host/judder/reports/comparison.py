"""The detectors side by side, for the page and the terminal alike."""

from judder.comparing import Comparison
from judder.model import Model
from judder.reports.blocks import Table
from judder.reports.costs import image_size, multiply_adds
from judder.training.fitting import FITTERS


def comparison_table(comparison: Comparison) -> Table:
    columns = {name: _figures(model) for name, model in comparison.models.items()}
    labels = columns[comparison.chosen.detector]
    rows = [[label, *(columns[name][label] if name in columns else "-" for name in FITTERS)] for label in labels]
    remarks = [f"No {name}: {reason}." for name, reason in comparison.missing.items()]
    if "AUC of single windows" not in labels:
        remarks.append("Add --faulty PATH to see which detector catches more.")
    names = [f"{name} (saved)" if name == comparison.chosen.detector else name for name in FITTERS]
    return Table(["", *names], rows, caption=" ".join(remarks))


def _figures(model: Model) -> dict[str, str]:
    found, size = model.assessment, image_size(model)
    assert found is not None
    figures = {
        "false alerts, held out": f"{found.false_alerts}",
        "healthy windows in alert": f"{found.healthy_scores.alert.mean():.1%}",
    }
    if found.faulty_scores:
        caught = sum(bool(scores.alert.any()) for _, scores in found.faulty)
        figures["faulty recordings caught"] = f"{caught} of {len(found.faulty)}"
        figures["faulty windows in alert"] = f"{found.faulty_scores.alert.mean():.1%}"
        figures["AUC of single windows"] = f"{found.auc:.3f}"
    figures["image, bytes"] = f"{size:,}" if isinstance(size, int) else "unfit for a board"
    figures["multiply-adds for a score"] = f"{multiply_adds(model):,}"
    return figures
