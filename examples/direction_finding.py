"""Three sources and ten sensors in heavy-tailed clutter: the bound on the directions, against SNR."""

from pathlib import Path

import numpy as np

import ellipsym as es

path = Path(__file__).with_suffix(".toml")
function = es.StructuredFunction(es.read_model_file(path, {"lambda": None}).structured)

snr, degrees = np.arange(-10, 31, 10), np.array([0.5, 2, 1e9])
bounds = function(100, {"snr": snr[:, None], "lambda": degrees}).scrb
print("Least standard deviation of the first direction, in degrees, with the clutter's law unknown")
print("SNR/dB   λ = 0.5     λ = 2  Gaussian")
for level, row in zip(snr, np.degrees(np.sqrt(bounds[..., 0, 0])), strict=True):
    print(f"{level:6}" + "".join(f"{cell:10.5f}" for cell in row))

print("\nVariances for Gaussian clutter at 10 dB:", bounds[2, 2].diagonal())
print("doatools.py's stochastic CRB:            [2.663109e-06 5.922466e-07 1.512018e-06]")
