"""How closely each firmware follows the laptop on the scorecard's seven tasks, with the default features.

An error is relative to the score, or to the threshold for a score below it.
"""

import numpy as np
from leave_one_machine_out import load_tasks

import judder
from judder.virtual import building, micropython, simulate


def main():
    tasks = load_tasks()
    print(f"{'detector':12} {'firmware':12} {'windows':>8} {'worst error':>12} {'same alert':>11} {'same cause':>11}")
    for detector in ("mahalanobis", "autoencoder", "hbos"):
        runs = [(judder.train(t["train"], detector=detector), t["healthy"] + t["faulty"]) for t in tasks.values()]
        laptop = [verdict for model, streams in runs for stream in streams for verdict in model.score(stream)]
        for runtime, command in {"C": [building.virtual_board()], "MicroPython": micropython.virtual_board()}.items():
            board = [verdict for model, streams in runs for verdict in simulate(model, streams, command=command)]
            pairs = list(zip(board, laptop, strict=True))
            error = max(abs(ours.score - theirs.score) / max(theirs.score, 1) for ours, theirs in pairs)
            alerts, causes = np.mean([(a.alert == b.alert, a.cause == b.cause) for a, b in pairs], axis=0)
            print(f"{detector:12} {runtime:12} {len(pairs):8,} {error:12.3%} {alerts:11.2%} {causes:11.2%}", flush=True)


if __name__ == "__main__":
    main()
