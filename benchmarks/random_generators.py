"""Generators from a seeded grammar, each compared with a quadrature that shares no code with ellipsym's.

    python benchmarks/random_generators.py [COUNT [FIRST_SEED]]

The reference is NumPy's trapezoid rule in log t, or in a logit on a bounded support, with a complex-step ψ.
Each closed form is derived with N symbolic, and also with N set.
"""

import random
import sys
import time
from collections import Counter

import numpy as np

import ellipsym as es
from ellipsym.derive.algebra.evaluate import evaluate
from ellipsym.derive.symbols import N

MOMENTS = {"E_Q": (1, 0), "E_Qpsi": (1, 1), "E_Qpsi2": (1, 2), "E_Q2psi2": (2, 2)}
# Each factor as it is typed, and its logarithm for NumPy.
DECAYS = [
    ("exp(-{a}*t)", "-a*t"),
    ("exp(-{a}*t**{s})", "-a*t**s"),
    ("{c}**(-t)", "-t*log(c)"),
    ("(1+{a}*t)**(-{k})", "-k*log1p(a*t)"),
    ("(1+{a}*t**{s})**(-{k})", "-k*log1p(a*t**s)"),
    ("({c}+t)**(-{k})", "-k*log(c+t)"),
    ("(1+{a}*t+t**2)**(-{k})", "-k*log1p(a*t+t**2)"),
    ("exp(-{a}*sqrt(1+t))", "-a*sqrt(1+t)"),
    ("1/cosh({a}*t)", "-a*t-log1p(exp(-2*a*t))"),
    ("1/(1+exp({a}*t))", "-a*t-log1p(exp(-a*t))"),
    ("exp(-{a}*log(t)**2)", "-a*log(t)**2"),
    ("(exp(-t)+{a}*exp(-t/{c}))", "-t/c+log(a+exp(t/c-t))"),
]
FACTORS = [
    ("t**{p}", "p*log(t)"),
    ("(1+{a}*t)", "log1p(a*t)"),
    ("(1+t**2)", "log1p(t**2)"),
    ("exp(-{a}/t)", "-a/t"),
    ("log({c}+t)", "log(log(c+t))"),
    ("1/sqrt({c}+t)", "-log(c+t)/2"),
]
EDGES = [("(1-t)**{k}", "k*log(rest)"), ("(1-t**2)**{k}", "k*log(rest*(1+t))")]
NUMBERS = {
    "a": [0.3, 0.5, 1, 2, 7],
    "s": [0.5, 0.75, 1.5, 2],
    "c": [1.5, 2, 10],
    "k": [2.5, 4, 6.5, 9],
    "p": [-0.25, 0.5, 2],
}


def draw(seed):
    rng = random.Random(seed)
    bounded = rng.random() < 0.15
    parts = [rng.choice(EDGES if bounded else DECAYS)]
    parts += [rng.choice(rng.choice((DECAYS, FACTORS, FACTORS))) for _ in range(rng.choice((0, 1, 1, 1, 2)))]
    filled = [(part, {name: rng.choice(values) for name, values in NUMBERS.items()}) for part in parts]
    formula = "*".join(typed.format(**numbers) for (typed, _), numbers in filled)

    def log_g(t, rest):
        functions = {"log": np.log, "log1p": lambda z: np.log(1 + z), "exp": np.exp, "sqrt": np.sqrt}
        return sum(
            eval(source, {**functions, **numbers, "t": t, "rest": rest}) for (_, source), numbers in filled
        )

    return formula, log_g, bounded, rng.choice((1, 2, 3, 4, 7, 20)), rng.random() < 0.3


def reference(log_g, h, bounded):
    """Each moment, or inf where its integrand has not decayed at the ends; None if the mass has not."""
    x = np.linspace(-300, 300, 60001)
    t, rest = (1 / (1 + np.exp(-x)), 1 / (1 + np.exp(x))) if bounded else (np.exp(x), np.ones_like(x))
    step = 1e-20 * t * rest
    with np.errstate(all="ignore"):
        logs = log_g(t + 1j * step, rest - 1j * step)
        psi, weight = logs.imag / step, logs.real + h * np.log(t) + np.log(rest)

        def total(m, n):
            size = np.nan_to_num(weight + m * np.log(t) + (n * np.log(abs(psi)) if n else 0), nan=-np.inf)
            terms = np.exp(size - np.nanmax(weight))
            return (
                np.inf if max(size[0], size[-1]) > size.max() - 25 else np.nansum(terms * np.sign(psi) ** n)
            )

        mass = total(0, 0)
        return None if mass == np.inf else {name: total(*powers) / mass for name, powers in MOMENTS.items()}


def compare(seed, tally):
    formula, log_g, bounded, dim, is_complex = draw(seed)
    expected = reference(log_g, dim if is_complex else dim / 2, bounded)
    options = {"complex": is_complex, "support": 1 if bounded else None}
    try:
        at_dim = es.derivation(es.model(formula, dim=dim, **options), digits=10).generator
    except es.InputError:
        tally["refused for infinite mass" if expected is None else "WRONG"] += 1
        return
    general = es.derivation(es.model(formula, **options)).generator
    for name, value in (expected or dict.fromkeys(MOMENTS, np.nan)).items():
        found = [float(at_dim[name])]
        quantity = general[name]
        tally[f"{name} {quantity.form}"] += 1
        if quantity.form == "closed":
            holds = all(evaluate(condition, {N: dim}) for condition in quantity.conditions)
            found.append(float(evaluate(quantity.expr, {N: dim})) if holds else np.inf)
        if not all(abs(each) == value == np.inf or abs(each - value) <= 1e-8 * abs(value) for each in found):
            tally["WRONG"] += 1
            print(f"seed {seed}: {name} of {formula} at N = {dim} is {found}, not {value}")
        elif quantity.form != "closed" and name == "E_Q":
            print(f"no closed E_Q: {formula}")


def main(count=200, first=0):
    tally, slowest = Counter(), 0.0
    for seed in range(first, first + count):
        start = time.process_time()
        try:
            compare(seed, tally)
        except es.NoAnswerError as error:
            tally["no answer"] += 1
            print(f"seed {seed}: {draw(seed)[0]}: {error}")
        if (seconds := time.process_time() - start) > slowest:
            slowest, culprit = seconds, draw(seed)[0]
    print(*(f"{name}: {number}" for name, number in sorted(tally.items())), sep="\n")
    print(f"wrong: {tally['WRONG']}; slowest: {slowest:.1f} s, {culprit}")
    return bool(tally["WRONG"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
