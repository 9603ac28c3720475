"""`judder.train`, `model.score` and `judder.Mahalanobis` on arrays in memory, in CPU time on one core, without imports.

The baseline for the first two is the scorecard's K-means recipe, and for the third scikit-learn's EmpiricalCovariance.
"""

import time
from timeit import repeat

import numpy as np
from scorecard import EmpiricalCovariance, KMeans, spectral, windows
from threadpoolctl import threadpool_limits

import judder
from judder.virtual.synthetic import fan


def compare(title, ours, theirs):
    fast, slow = (min(repeat(job, timer=time.process_time, repeat=5, number=1)) for job in (ours, theirs))
    print(f"{title:36} {1000 * fast:8.1f} ms   baseline {1000 * slow:8.1f} ms   {slow / fast:4.1f}x")


def recording(rate, seconds, window):
    samples = fan(rate * seconds, speed=np.repeat([1, 0.6], rate * seconds // 2))

    def features():
        return spectral(windows([samples], window))

    def fit():
        return KMeans(32, n_init=1, random_state=0).fit(features())

    model, centres = judder.train(samples, rate=rate), fit()
    compare(f"train, {seconds} s at {rate} Hz", lambda: judder.train(samples, rate=rate), fit)
    compare(f"score, {seconds} s at {rate} Hz", lambda: model.score(samples), lambda: centres.transform(features()))


def table(rows, columns):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    compare(
        f"Mahalanobis, {rows:,} x {columns}",
        lambda: judder.Mahalanobis().fit(X).decision_function(X),
        lambda: EmpiricalCovariance().fit(X).mahalanobis(X),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for setting in ((100, 120, 200), (400, 300, 200), (1600, 300, 512), (26_666, 75, 1024)):
            recording(*setting)
        for shape in ((200, 3), (1_000_000, 10)):
            table(*shape)
