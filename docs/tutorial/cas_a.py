"""A small search for Cassiopeia A, from a budget to upper limits. It needs Matplotlib, and writes cas_a.png.

Usage: python cas_a.py [SECONDS [SPEED]]
"""

import sys

import cwsearch as cw
import matplotlib.pyplot as plt

START = 1368975618
CAS_A = (6.1237704, 1.0264578)


def line(frequency: float, h0: float) -> cw.Injection:
    """A source at the pole of the ecliptic has nearly no Doppler shift."""
    return cw.Injection(sky=(4.7124, 1.1617), spins=[frequency], reference_time=START).with_amplitude(h0, cosi=1)


def detector_data(name: str, slots: list[int], signals: list[cw.Injection]) -> list[cw.SftArray]:
    detector = cw.SimulatedDetector(name, [START + 1800 * slot for slot in slots], sqrt_sx=1e-23)
    simulation = cw.Simulation(detectors=[detector], bins=cw.covering_bins(149.8, 0.9), injections=signals)
    return cw.simulate(simulation).arrays()


# 1. Twenty days of data. Each detector is off for some hours of each day. H1 has two lines, and both have the star.
star = cw.Injection(sky=CAS_A, spins=[150.13, -4e-9, 4e-19], reference_time=START, psi=0.3).with_amplitude(4e-25, 0.6)
lines = [line(150.275, 5e-24), line(150.425, 2e-24)]
hanford = detector_data("H1", [slot for slot in range(960) if slot % 53 < 42], [star, *lines])
livingston = detector_data("L1", [slot for slot in range(960) if slot % 61 > 13], [star])

# 2. What to search. The star's age of 330 years gives the spin-downs.
search = cw.SearchSettings(
    sfts=cw.Sfts(hanford + livingston),
    sky=cw.SkyGridSettings(region=[CAS_A]),
    grid=cw.GridSettings(reference_time=START, spins=[cw.Range(150, 0.5)], age=cw.StarAge(seconds=1.04e10)),
    method=cw.MethodSettings(toplist_band=0.05),
    statistics=cw.StatisticSettings(candidates=20),
)

# 3. The deepest search for the budget, and what it should reach.
setup = cw.choose_setup(search, cw.Budget(*map(float, sys.argv[1:] or ["20"])))
search.segments.spans = setup.segments
search.grid.mean_mismatch = setup.mean_mismatch
print(f"{len(setup.segments)} segments at a mismatch of {setup.mean_mismatch}")
predictions = cw.sensitivity(search)

# 4. The search, and 5. which candidates behave as signals.
with cw.Context() as context:
    (toplist,) = context.search(search)
    for signal in context.follow_up(search, toplist).survivors.rows:
        print(f"Signal at {signal['freq']:.4f} Hz")

# 6. The amplitudes that the search excludes, and a picture that shows it all.
limits = cw.upper_limits(search, toplist)
for limit in limits:
    print(f"{limit.freq:.2f} Hz: h0 < {limit.h0:.2e}, ellipticity < {cw.ellipticity(limit.h0, limit.freq, 3.3):.1e}")

figure, (above, below) = plt.subplots(2, sharex=True, layout="constrained")
above.semilogy(toplist["freq"], toplist["<2F>"], ".")
above.set_ylabel("Candidates' mean 2F")
edges = [limit.freq for limit in limits] + [limits[-1].freq + limits[-1].band]
below.stairs([limit.h0 for limit in limits], edges, baseline=None, label="90% upper limit")
below.stairs([band.h0 for band in predictions], edges, baseline=None, linestyle="--", label="Predicted")
below.set(xlabel="Frequency [Hz]", ylabel="h0", yscale="log")
below.legend()
figure.savefig("cas_a.png")
