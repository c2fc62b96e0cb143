"""How many samples until the asymptotic theory holds, for a generator and a weight of one's own?"""

import ellipsym as es

model = es.model("(1 + t/c)**-6 * (1 + log(1 + t))", dim=4, values={"c": 3})
estimators = ["sample", "huber(0.8)", "(N + 3)/(3 + t)"]
study = es.simulate(model, [10, 40, 160], estimators, scatter="toeplitz:0.6", runs=4000, progress=True)

for point in study.points:
    print(f"M = {point.samples}: the CSCRB is {point.bounds.cscrb:.4f}")
    for name, performance in point.estimators.items():
        shape = performance.shape
        print(f"  {name:16} {shape.index:.4f} ± {shape.se:.4f}, asymptotically {shape.asymptotic.index:.4f}")

print(es.write(study, "out/monte-carlo-study"))
