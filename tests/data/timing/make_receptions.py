"""Prints LALPulsar's delays, rates and antenna patterns for random sources.

python make_receptions.py 240 > receptions.txt
"""

import math
import random
import sys

import lal  # type: ignore[import-not-found]
import lalpulsar  # type: ignore[import-not-found]

DETECTORS = ["G1", "H1", "H2", "K1", "L1", "V1"]
OTHER_DETECTORS = ["C1", "E0", "E1", "E2", "E3", "I1", "T1", "U1", "V0", "A1", "B1", "N1", "O1"]
LEAP_SECOND = 1167264017
EPHEMERIS = lalpulsar.InitBarycenter("earth00-40-DE405.dat.gz", "sun00-40-DE405.dat.gz")


def row(detector: str, kind: int, draw: random.Random) -> str:
    """One of eight kinds of case."""
    time = draw.randrange(630720013, 1893000000)
    if kind == 1:
        time = LEAP_SECOND + draw.choice([-30, -1, 1, 30])
    precision = {2: "NEWTONIAN", 3: "DMOFF"}.get(kind, "RELATIVISTIC")
    times = lalpulsar.CreateTimestampVector(1)
    times.data[0] = lal.LIGOTimeGPS(time)
    states = lalpulsar.GetDetectorStates(times, lalpulsar.GetSiteInfo(detector), EPHEMERIS, 0)

    sky = lal.SkyPosition()
    sky.system = lal.COORDINATESYSTEM_EQUATORIAL
    sky.longitude, sky.latitude = draw.uniform(0, math.tau), math.asin(draw.uniform(-1, 1))
    if kind == 4:  # Behind the Sun, or just beside it
        x, y, z = -states.data[0].earthState.se
        sky.longitude = math.atan2(y, x) + draw.uniform(-0.005, 0.005)
        sky.latitude = math.atan2(z, math.hypot(x, y)) + draw.uniform(-0.005, 0.005)
    timing = lalpulsar.GetSSBtimes(states, sky, times.data[0], getattr(lalpulsar, f"SSBPREC_{precision}"))

    source = lalpulsar.PulsarDopplerParams()
    source.fkdot[0] = 1e5  # Sets the tolerance of LALPulsar's solution of Kepler's equation
    periapsis = 0
    if kind >= 5:
        source.period = 10 ** draw.uniform(3.5, 7)
        source.asini = source.period * 10 ** draw.uniform(-6, -4)
        source.ecc = {5: 0, 6: draw.uniform(0, 0.9), 7: 1 - 10 ** draw.uniform(-3, -1)}[kind]
        source.argp = draw.uniform(0, math.tau)
        periapsis = time + draw.randrange(-(10**8), 10**8)
        source.tp = lal.LIGOTimeGPS(periapsis)
        timing = lalpulsar.AddBinaryTimes(timing, source)
    pattern = lalpulsar.ComputeAMCoeffs(states, sky)
    numbers = [sky.longitude, sky.latitude, source.asini, source.period, source.argp, source.ecc]
    return (
        f"{detector} {precision.lower()} {time} {periapsis} {' '.join(f'{value:.17g}' for value in numbers)} "
        f"{timing.DeltaT.data[0]:.9f} {timing.Tdot.data[0] - 1:.15f} {pattern.a.data[0]:.6f} {pattern.b.data[0]:.6f}"
    )


if __name__ == "__main__":
    print("# detector precision time tp alpha delta asini period argp ecc delay rate a b")
    generator = random.Random(1)
    for number in range(int(sys.argv[1])):
        print(row(DETECTORS[number % 6], number // 6 % 8, generator))
    for name in OTHER_DETECTORS * 3:
        print(row(name, 0, generator))
