"""Writes coefficients.rs. Needs mpmath and scipy.

    python3 coefficients.py | rustfmt > coefficients.rs

Each polynomial is a weighted minimax fit. Coefficients are rounded one at a time and the rest are
fitted again, so that they absorb each rounding error. Where it costs little, the highest doubles
get a zero low word, which lets them be immediates in a GPU instruction.
"""

import mpmath as mp
import numpy as np
from scipy.optimize import linprog

mp.mp.prec = 200
POINTS = 300
FORMATS = {"single": np.float32, "double": np.float64}


def rounded(x, kind):
    return mp.mpf(float(kind(float(x))))


def shortened(x):
    with mp.workprec(21):
        return +x


def minus(u, scale, v):
    return [a - scale * b for a, b in zip(u, v)]


def fit(target, weight, low, high, terms, kind, short):
    """Returns the coefficients, lowest first, and the largest weighted error."""
    angles = (mp.pi * (i + 0.5) / POINTS for i in range(POINTS))
    xs = [low + (high - low) * (1 - mp.cos(a)) / 2 for a in angles]
    weights = [abs(weight(x)) for x in xs]
    rest = [w * target(x) for x, w in zip(xs, weights)]
    order = [*range(terms - short, terms), *range(terms - short)]
    powers = [[w * x**n for x, w in zip(xs, weights)] for n in order]

    # An orthonormal basis, so that the solver can work in doubles.
    basis, norms = [], []
    for v in reversed(powers):
        for b in basis:
            v = minus(v, mp.fdot(v, b), b)
        norms.append(mp.norm(v))
        basis.append([a / norms[-1] for a in v])

    result = [0] * terms
    for n, power in zip(order, powers):
        error = rest
        for b in basis:
            error = minus(error, mp.fdot(error, b), b)
        size = max(map(abs, error))
        a, e = np.array(basis, float).T, np.array([x / size for x in error], float)
        ones = np.ones((POINTS, 1))
        cost = [0] * len(basis) + [1]
        best = linprog(cost, np.block([[a, -ones], [-a, -ones]]), np.r_[e, -e], bounds=(None, None))
        exact = (mp.fdot(rest, basis.pop()) + size * best.x[-2]) / norms.pop()
        result[n] = shortened(exact) if n >= terms - short else rounded(exact, kind)
        rest = minus(rest, result[n], power)
    return result, max(map(abs, rest))


def cheapest_fit(target, weight, low, high, terms, kind):
    best = full = fit(target, weight, low, high, terms, kind, 0)
    for short in range(1, terms + 1) if kind is np.float64 else ():
        attempt = fit(target, weight, low, high, terms, kind, short)
        if attempt[1] > 1.5 * full[1]:
            break
        best = attempt
    return best


def emit(name, doc, terms, target, weight, low, high):
    """`target` takes the argument and the format; `high` may differ between formats."""
    print(f"\n/// {doc}\npub(super) const {name}: Polynomial = Polynomial {{")
    highs = high if isinstance(high, tuple) else (high, high)
    for (field, kind), n, top in zip(FORMATS.items(), terms, highs):
        span = mp.mpf(low), mp.mpf(top)
        values, error = cheapest_fit(lambda x: target(x, kind), weight, *span, n, kind)
        texts = (np.format_float_scientific(kind(float(v)), trim="0", exp_digits=1) for v in values)
        print(f"// Error 2^{float(mp.log(error, 2)):.1f}")
        print(f"{field}: &[{', '.join(texts).replace('e+0', '').replace('e+', 'e')}],")
    print("};")


def odd(f):
    """f(r) / r as a function of z = r^2."""
    return lambda z: f(mp.sqrt(z)) / mp.sqrt(z)


def per_ulp(y):
    """Weighs an error in y, which is near 1, by the spacing of floats there."""
    return 1 if y < 1 else 0.5


sin, sinpi, asin, atan, erf = map(odd, (mp.sin, mp.sinpi, mp.asin, mp.atan, mp.erf))
root = mp.sqrt

print("//! Minimax polynomials, written by `coefficients.py`.\n")
print("use super::polynomial::Polynomial;")

emit("SIN_PI", "`sin(πr) / r - PI` in `r²`, for `|r| ≤ 1/4`, where `PI` is π rounded.", (4, 7),
     lambda z, kind: sinpi(z) - rounded(mp.pi, kind), lambda z: 1 / sinpi(z), 0, 1 / 16)
emit("COS_PI", "`(cos(πr) - 1) / r²` in `r²`, for `|r| ≤ 1/4`.", (4, 7),
     lambda z, _: (mp.cospi(root(z)) - 1) / z, lambda z: z, 0, 1 / 16)
emit("SIN", "`(sin(r) - r) / r³` in `r²`, for `|r|` up to a little over π/4.", (3, 6),
     lambda z, _: (sin(z) - 1) / z, lambda z: z / sin(z), 0, (0.625, 0.617))
emit("COS", "`(cos(r) - 1) / r²` in `r²`, for `|r|` up to a little over π/4.", (4, 7),
     lambda z, _: (mp.cos(root(z)) - 1) / z, lambda z: z, 0, (0.625, 0.617))
emit("ASIN", "`(asin(r) - r) / r³` in `r²`, for `|r| ≤ 1/2`.", (5, 12),
     lambda z, _: (asin(z) - 1) / z, lambda z: z / asin(z), 0, 0.25)
emit("ATAN", "`(atan(r) - r) / r³` in `r²`, for `|r| ≤ 1`.", (9, 20),
     lambda z, _: (atan(z) - 1) / z, lambda z: z / atan(z), 0, 1)
emit("EXP", "`(exp(r) - 1) / r`, for `|r| ≤ ln(2) / 2`.", (5, 11),
     lambda r, _: mp.expm1(r) / r, lambda r: r * per_ulp(mp.exp(r)), -0.3466, 0.3466)
emit("EXP2", "`(2^r - 1) / r`, for `|r| ≤ 1/2`.", (6, 11),
     lambda r, _: (2**r - 1) / r, lambda r: r * per_ulp(2**r), -0.5, 0.5)
emit("EXP_TAIL", "`(exp(r) - 1 - r) / r²`, for `|r| ≤ ln(2) / 2`.", (6, 11),
     lambda r, _: (mp.expm1(r) - r) / r**2, lambda r: r, -0.3467, 0.3467)
emit("LN", "`(ln(1 + f) - f) / f²`, for `1 + f` between `√½` and `√2`.", (9, 21),
     lambda f, _: (mp.log1p(f) - f) / f**2, lambda f: f**2 / mp.log1p(f), -0.2929, 0.4143)
emit("ATANH_TAIL", "`(atanh(s) - s - s³/3) / s⁵` in `s²`, for `|s| ≤ 3 - 2√2`.", (3, 7),
     lambda z, _: (odd(mp.atanh)(z) - 1 - z / 3) / z**2, lambda z: z**2, 0, 0.02944)
emit("INVERSE_CBRT", "A first guess at `1 / cbrt(m)`, for `m` between 1 and 8.", (4, 4),
     lambda m, _: 1 / mp.cbrt(m), mp.cbrt, 1, 8)
emit("ERF", "`erf(r) / r - 1` in `r²`, for `|r| ≤ 1`.", (7, 13),
     lambda z, _: erf(z) - 1, lambda z: 1 / erf(z), 0, 1)
emit("LN_ERFC", "`ln(1 - erf(1 + t))`, from `t = 0` until `erf` rounds to 1.", (7, 18),
     lambda t, _: mp.log(mp.erfc(1 + t)), lambda t: mp.erfc(1 + t), 0, (3, 5))
