"""Detectors: fit on rows of features, then score rows, higher meaning more anomalous."""
