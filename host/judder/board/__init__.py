"""Talking to a board: flashing it, recording from it, giving it a model and following its verdicts."""
