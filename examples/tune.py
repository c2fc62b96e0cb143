"""Choose a weight's constant: for a target efficiency, and for the best worst case over a range of tails."""

import ellipsym as es

for dim in (2, 3, 4, 5):
    huber = es.tune(es.model("gaussian", dim=dim), "huber", efficiency=0.95)
    print(f"N = {dim}: {huber.estimator} has δ² = {huber.derived['delta2']:.2f}")

clutter = es.model("student", dim=4, complex=True)
print(es.tune(clutter, "student", over={"lambda": (1, 30)}))

try:
    es.tune(es.model("gaussian", dim=4), "huber", efficiency=0.5)
except es.InputError as refusal:
    print(refusal)
