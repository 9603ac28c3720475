"""Self-contained HTML pages, one function for each."""

from judder.reports.exploration import exploration_report
from judder.reports.outliers import outliers_report
from judder.reports.scores import score_report
from judder.reports.training import training_report

__all__ = ["exploration_report", "outliers_report", "score_report", "training_report"]
