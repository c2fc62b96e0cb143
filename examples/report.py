"""From a generator outside the catalogue to a section for a paper, in the folder `section`."""

import ellipsym as es

model = es.model("t * (1 + t)**(-k)", dim=4)
result = es.report(model, "section", estimators=["tyler", "huber(0.9)"], sweep={"k": [4, 6, 10]})

print(result.derivation.generator["A"])
for k, bounds in result.survey.table.items():
    print(f"k = {k:g}: CCRB {bounds.ccrb:.5f}, CSCRB {bounds.cscrb:.5f}")
print(result.written)
