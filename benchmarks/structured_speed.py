"""The direction-finding bound over 100 SNR values, once built, against NumPy formulas written by hand."""

import time
import timeit
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import ellipsym as es

SNR = np.linspace(-10, 30, 100)
ANGLES = np.array([-np.pi / 3, -np.pi / 24, np.pi / 4])
SOURCES = np.array([[10, 1 + 0.3j, 0.5 - 0.1j], [1 - 0.3j, 11, 0.9 - 0.2j], [0.5 + 0.1j, 0.9 + 0.2j, 9]])
SNAPSHOTS = 100
#: For complex Student data with λ = 2 and N = 10.
A = 12 / 13


def array(snr):
    """The steering vectors, their derivatives, the noise power and the scatter."""
    phases = 1j * np.pi * np.arange(10)[:, None]
    steering = np.exp(phases * np.sin(ANGLES))
    noise = 10 * 10 ** (-np.asarray(snr)[..., None, None] / 10)
    scatter = steering @ SOURCES @ steering.conj().T + noise * np.eye(10)
    return steering, phases * np.cos(ANGLES) * steering, noise, scatter


def slepian_bangs(snr):
    """The formula that ellipsym evaluates, with the 13 derivatives written out."""
    steering, slopes, _, scatter = array(snr)
    signal = steering @ SOURCES
    halves = [np.outer(slopes[:, k], signal[:, k].conj()) for k in range(3)]
    for i, k in zip(*np.triu_indices(3), strict=True):
        pair = np.outer(steering[:, i], steering[:, k].conj())
        halves += [pair / 2] if i == k else [pair, 1j * pair]
    changes = np.array([*(half + half.conj().T for half in halves), np.eye(10)])
    relative = np.linalg.inv(scatter)[:, None] @ changes
    products = relative.reshape(-1, 13, 100) @ relative.swapaxes(2, 3).reshape(-1, 13, 100).swapaxes(1, 2)
    traces = np.einsum("bikk->bi", relative).real
    information = A * products.real + (A - 1) * traces[:, :, None] * traces[:, None]
    return np.linalg.inv(SNAPSHOTS * information)[:, :3, :3]


def reduced(snr):
    """The stochastic CRB with the nuisance parameters eliminated by hand, which holds for this one model."""
    steering, slopes, noise, scatter = array(snr)
    signal = steering @ SOURCES
    outside = slopes.conj().T @ (slopes - steering @ np.linalg.pinv(steering) @ slopes)
    inside = signal.conj().T @ np.linalg.solve(scatter, signal)
    return noise / (2 * SNAPSHOTS * A) * np.linalg.inv((outside * inside.swapaxes(-2, -1)).real)


def main():
    start = time.process_time()
    stored = es.read_model_file(Path(__file__).parents[1] / "examples" / "direction_finding.toml")
    function = es.StructuredFunction(stored.structured)
    print(f"Reading and building: {time.process_time() - start:.2f} s")
    peers = {
        "Slepian-Bangs, batched": lambda: slepian_bangs(SNR),
        "reduced, in a loop": lambda: np.array([reduced(snr) for snr in SNR]),
        "reduced, batched": lambda: reduced(SNR),
    }
    ours = {
        "ellipsym, CRB": lambda: function(SNAPSHOTS, {"snr": SNR}).crb,
        "ellipsym, SCRB": lambda: function(SNAPSHOTS, {"snr": SNR}).scrb,
    }
    calls, truth = peers | ours, reduced(SNR)
    rounds = [
        [timeit.timeit(call, number=5, timer=time.process_time) for call in calls.values()] for _ in range(10)
    ]
    times = dict(zip(calls, np.min(rounds, axis=0) / 5, strict=True))
    for name, call in calls.items():
        error = np.max(abs(call() - truth) / abs(truth).max(axis=(1, 2), keepdims=True))
        ratios = "; ".join(f"{times[name] / times[peer]:.2f} × {peer}" for peer in peers if name in ours)
        print(f"{name:24}{1e3 * times[name]:6.2f} ms, error {error:.0e}  {ratios}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
