"""From healthy recordings to a model: features and modes, a fit for each fold, then thresholds."""
