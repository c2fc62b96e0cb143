"""How often does `verify` pass a false claim, or refute a true one?

True claims are mutated into false ones and rewritten into equivalent ones, and each goes in as text.
A scalar mutant counts as false only if SymPy's own evalf tells it from the original.

    python benchmarks/mutations.py [SAMPLE]
"""

import random
import re
import sys
from collections import Counter
from itertools import pairwise

import sympy as sp

import ellipsym as es
from ellipsym.derive.printing import latex, text
from ellipsym.derive.reading import read_formula

STUDENT, GG = {"generator": "student"}, {"generator": "gg"}
#: From the real paper's (75)-(86), the complex paper's case 1, and the moments of gamma and beta laws.
SCALARS = [
    (STUDENT | {"quantity": "generator/E_Qpsi"}, "-N/2"),
    (STUDENT | {"quantity": "generator/E_Qpsi2"}, "eta*N*(lambda+N)/(4*(N+lambda+2))"),
    (STUDENT | {"expectation": "Q^2*psi^2"}, "N*(N+2)*(lambda+N)/(4*(N+lambda+2))"),
    (STUDENT | {"quantity": "generator/a1"}, "-1/(2*(N+lambda+2))"),
    (STUDENT | {"quantity": "generator/a2"}, "(lambda+N)/(2*(N+lambda+2))"),
    (STUDENT | {"quantity": "generator/psi"}, "-(lambda+N)/(2*(lambda/eta+t))"),
    (STUDENT | {"expectation": "Q"}, "N*lambda/(eta*(lambda-2))"),
    (STUDENT | {"expectation": "log(Q)"}, "log(lambda/eta) + digamma(N/2) - digamma(lambda/2)"),
    (
        STUDENT | {"quantity": "generator/normaliser"},
        "gamma((lambda+N)/2)*(lambda/eta)^(lambda/2)/(pi^(N/2)*gamma(lambda/2))",
    ),
    (STUDENT | {"quantity": "generator/a2", "complex": True}, "(lambda+N)/(lambda+N+1)"),
    (STUDENT | {"quantity": "estimator/sigma1", "estimator": "tyler"}, "1 + 2/N"),
    (
        STUDENT | {"expression": "normaliser*g(t)", "limit": "lambda -> oo"},
        "(eta/(2*pi))^(N/2)*exp(-eta*t/2)",
    ),
    (GG | {"quantity": "generator/E_Qpsi2"}, "s^2*gamma((N+4*s-2)/(2*s))/((2*b)^(1/s)*gamma(N/(2*s)))"),
    (GG | {"quantity": "generator/E_Q2psi2"}, "N*(N+2*s)/4"),
    (GG | {"quantity": "generator/a1"}, "(s-1)/(2*(N+2))"),
    (GG | {"quantity": "generator/a2"}, "(N+2*s)/(2*(N+2))"),
    (GG | {"quantity": "generator/a1", "complex": True}, "(s-1)/(N+1)"),
    (GG | {"quantity": "generator/density"}, "s*t^(N/2-1)*exp(-t^s/(2*b))/((2*b)^(N/(2*s))*gamma(N/(2*s)))"),
    ({"generator": "gaussian", "expectation": "Q^r"}, "2^r*gamma(N/2+r)/gamma(N/2)"),
    ({"generator": "(1-t)^k", "support": 1, "expectation": "Q"}, "N/(N+2*k+2)"),
    ({"generator": "t^(a-1)*exp(-r*t)", "expectation": "Q^2"}, "(N/2+a)*(N/2+a-1)/r^2"),
    ({"expression": "gamma(2*x)"}, "2^(2*x-1)*gamma(x)*gamma(x+1/2)/sqrt(pi)"),
]
#: From Magnus and Neudecker's rules, the sphere's moments, and the real paper's (34) and (55).
MATRICES = [
    ({"matrix": "vec(A*B*C)"}, "kron(C^T, A)*vec(B)"),
    ({"matrix": "D*(D^T*D)^(-1)*D^T"}, "(eye(N^2) + K)/2"),
    ({"matrix": "E{vec(u*u^T)*vec(u*u^T)^T}"}, "(eye(N^2) + K + vec(I)*vec(I)^T)/(N*(N + 2))"),
    ({"matrix": "E{u*u^H*A*u*u^H}", "complex": True}, "(A + tr(A)*I)/(N*(N + 1))"),
    (STUDENT | {"matrix": "grad(log(g((x-mu)^T*inv(Sigma)*(x-mu))), mu)"}, "-2*psi*Sigma^(-1)*(x - mu)"),
    (GG | {"matrix": "E{4*Q*psi^2*Sigma^(-1/2)*u*u^T*Sigma^(-1/2)}"}, "4*E{Q*psi^2}*Sigma^(-1)/N"),
]
TINY = sp.Rational(1, 10**9)


def whole_mutations(formula):
    yield "sign", -formula
    yield from (("factor", factor * formula) for factor in (2, sp.S.Half))
    yield from (("1e-9", changed) for changed in ((1 + TINY) * formula, formula + TINY))
    symbols = sorted(formula.free_symbols, key=str)
    for first, second in pairwise(symbols):
        yield "swapped symbols", formula.xreplace({first: second, second: first})


def part_mutations(part):
    """Each way to spoil one part of a formula."""
    if part.is_Symbol:
        yield from [("off by one", part + 1), ("factor", 2 * part), ("1e-9", part + TINY)]
    elif part.is_Rational:
        yield from [("off by one", part + 1), ("off by one", part - 1), ("sign", -part)]
    elif part.is_Add:
        yield from (("sign", part - 2 * term) for term in part.args)
    for position, argument in enumerate(part.args):
        if not (isinstance(part, sp.polygamma) and position == 0):
            for kind, changed in part_mutations(argument):
                yield kind, part.func(*part.args[:position], changed, *part.args[position + 1 :])


def differs(mutant, formula):
    symbols = sorted(mutant.free_symbols | formula.free_symbols, key=str)
    point = {s: 5 if s.is_integer else sp.Rational(37 + 6 * n, 11) for n, s in enumerate(symbols)}
    first, second = (expr.evalf(40, subs=point) for expr in (mutant, formula))
    return bool(first.is_real and first.is_finite and abs(first - second) > 1e-20 * abs(second))


def text_mutations(source):
    yield from [("sign", f"-({source})"), ("factor", f"2*({source})"), ("1e-9", f"(1 + 1e-9)*({source})")]
    for kind, pattern, change in [
        ("sign", r" \+ ", lambda _: " - "),
        ("sign", r"\^\(-1\)", lambda _: "^(1)"),
        ("off by one", r"(?<!N\^)\d", lambda digit: str(int(digit) + 1)),
        ("off by one", r"(?<![(\w])N|(?<=/\()N", lambda _: "(N + 1)"),
        ("swapped symbols", r"\b[AC]\b", lambda _: "B"),
    ]:
        for match in re.finditer(pattern, source):
            yield kind, source[: match.start()] + change(match.group()) + source[match.end() :]


def typed(expr, number):
    """Plain text and LaTeX in turn."""
    return f"${latex(expr)}$" if number % 2 else text(expr)


def false_claims():
    claims = []
    for keys, source in SCALARS:
        formula = read_formula(source)
        kinds = {mutant: kind for kind, mutant in (*whole_mutations(formula), *part_mutations(formula))}
        mutants = [mutant for mutant in kinds if differs(mutant, formula)]
        claims += [(kinds[mutant], keys | {"equals": typed(mutant, n)}) for n, mutant in enumerate(mutants)]
    for keys, source in MATRICES:
        claims += [(kind, keys | {"equals": mutant}) for kind, mutant in text_mutations(source)]
    return claims


def true_claims():
    claims = []
    for keys, source in SCALARS:
        formula = read_formula(source)
        x = min(formula.free_symbols, key=str)
        forms = [formula, sp.expand(formula), sp.factor(formula), sp.together(formula), sp.gammasimp(formula)]
        forms += [formula.rewrite(sp.factorial), formula * sp.gamma(x + 1) / (x * sp.gamma(x))]
        forms += [formula * (sp.cosh(x) ** 2 - sp.sinh(x) ** 2), formula + (x + 1) ** 2 - x * (x + 2) - 1]
        claims += [("true", keys | {"equals": typed(f, n)}) for n, f in enumerate(dict.fromkeys(forms))]
    for keys, source in MATRICES:
        for form in (source, f"(({source})^T)^T", f"3*({source})/2 - ({source})/2"):
            claims.append(("true", keys | {"equals": form}))
    return claims


def sample(claims, count):
    return random.Random(0).sample(claims, min(count, len(claims)))


def verdict(keys):
    return es.verify(**keys).claims[0].verdict


def main(count):
    tally = Counter()
    for kind, keys in (*sample(false_claims(), count), *sample(true_claims(), count)):
        word = verdict(keys)
        tally[kind, word] += 1
        if word not in (("proved", "confirmed") if kind == "true" else ("refuted",)):
            print(f"{kind}, but {word}: {keys}", flush=True)
    words = ("proved", "confirmed", "refuted", "undecided")
    print(f"{'claims':16}", *(f"{word:>10}" for word in words))
    for kind in sorted({kind for kind, _ in tally}):
        print(f"{kind:16}", *(f"{tally[kind, word]:10}" for word in words))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else sys.maxsize)
