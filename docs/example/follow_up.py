"""Searches the demo's data at one sky position, and follows up the loudest candidate with the coherent 2F."""

import cwsearch as cw
import numpy as np

settings, _ = cw.read_options(["search", "@search.cfg"])
settings.sfts = cw.Sfts("*.sft")
settings.sky.region = "(4.2757,0.7270)"
settings.grid.spins[0].first = 150.03
settings.grid.spins[0].band = 0.003
settings.statistics.candidates = 100

context = cw.Context()
(toplist,) = context.search(settings)
best = toplist[toplist["<2F>"].argmax()]
print(f"Candidate: {best['freq']:.4f} Hz, with mean 2F = {best['<2F>']:.1f}")

# A month resolves frequency and spin-down far more finely than a segment does.
df, df1 = np.mgrid[-40:41, -40:41].reshape(2, -1)
nearby = {
    "freq": best["freq"] + df * 1e-7,
    "f1dot": best["f1dot"] + df1 * 1e-13,
    "alpha": best["alpha"],
    "delta": best["delta"],
}
settings.segments = cw.SegmentSettings()
assert toplist.reference_time is not None
coherent = context.evaluate(settings, nearby, toplist.reference_time)
print(f"Coherent 2F = {coherent.two_f.max():.1f}")
