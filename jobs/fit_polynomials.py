"""Derive alsr/programs/coefficients.py: `python jobs/fit_polynomials.py > that file`."""

import mpmath as mp

mp.mp.dps = 60
MARGIN = mp.mpf("1.002")  # range reduction may overshoot its interval a little


def odd_remainder(function):
    """P such that function(r) = r + r**3 * P(r**2)."""
    return lambda z: (function(mp.sqrt(z)) - mp.sqrt(z)) / (z * mp.sqrt(z))


# name: (identity, function to fit, interval, coefficients)
FITS = {
    "EXP": (
        "exp(r) = 1 + r + r**2 P(r) for |r| <= log(2)/2",
        lambda r: (mp.expm1(r) - r) / r**2,
        (-mp.log(2) / 2, mp.log(2) / 2),
        10,
    ),
    "ATANH": (
        "atanh(s) = s + s**3 P(s**2) for |s| <= 3 - 2 sqrt(2)",
        odd_remainder(mp.atanh),
        (0, (3 - 2 * mp.sqrt(2)) ** 2),
        7,
    ),
    "SIN_HALF_PI": (
        "sin(r) = r + r**3 P(r**2) for |r| <= pi/2",
        odd_remainder(mp.sin),
        (0, (mp.pi / 2) ** 2),
        8,
    ),
    "SIN_QUARTER_PI": (
        "sin(r) = r + r**3 P(r**2) for |r| <= pi/4",
        odd_remainder(mp.sin),
        (0, (mp.pi / 4) ** 2),
        6,
    ),
    "COS_QUARTER_PI": (
        "cos(r) = 1 + r**2 P(r**2) for |r| <= pi/4",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        (0, (mp.pi / 4) ** 2),
        7,
    ),
    "ASIN": (
        "asin(s) = s + s**3 P(s**2) for |s| <= 1/2",
        odd_remainder(mp.asin),
        (0, mp.mpf(1) / 4),
        12,
    ),
    "ATAN": (
        "atan(t) = t + t**3 P(t**2) for |t| <= tan(pi/8)",
        odd_remainder(mp.atan),
        (0, mp.tan(mp.pi / 8) ** 2),
        11,
    ),
}


def pieces(value, count):
    """Floats whose exact sum is value to count times float64's precision."""
    found = []
    for _ in range(count):
        found.append(float(value - mp.fsum(found)))
    return tuple(found)


def main():
    print('"""Chebyshev fits, lowest power first. Written by jobs/fit_polynomials.py."""\n')
    print("# Constants as sums of floats, for range reduction beyond float64's precision.")
    print(f"LOG_2 = {pieces(mp.log(2), 2)}")
    print(f"PI = {pieces(mp.pi, 3)}")
    for name, (identity, function, interval, count) in FITS.items():
        fitted = mp.chebyfit(function, [end * MARGIN for end in interval], count)
        print(f"\n# {identity}\n{name} = (")
        for coefficient in reversed(fitted):
            print(f"    {float(coefficient)!r},")
        print(")")


if __name__ == "__main__":
    main()
