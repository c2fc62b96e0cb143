"""Anderson's acceleration of many fixed-point iterations at once."""

import numpy as np

DEPTH = 6
#: Extrapolation starts only this close to a solution, so that it cannot carry the iteration to another one.
CLOSE = 0.1
LONGEST_STEP = 0.5
#: A slow change of the residual says something about the error only this close to a solution.
LINEAR = 1e-4


class Anderson:
    """Turns each plain step (a row of real numbers) into a better one, and estimates the remaining error."""

    def __init__(self, count: int, size: int) -> None:
        self._steps = np.zeros((count, DEPTH, size))
        self._changes = np.zeros((count, DEPTH, size))
        self._plain = np.full((count, size), np.inf)
        self._taken = np.zeros((count, size))
        #: The most that the estimate has moved for a unit change of the residual: 1/(1 - rate).
        self._gain = np.ones(count)
        self._turn = 0

    def keep(self, rows: np.ndarray) -> None:
        self._steps, self._changes = self._steps[rows], self._changes[rows]
        self._plain, self._taken, self._gain = self._plain[rows], self._taken[rows], self._gain[rows]

    def improve(self, plain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The step to take, and the distance that remains to the solution."""
        size, earlier = _norm(plain), _norm(self._plain)
        change = np.nan_to_num(plain - self._plain, posinf=0, neginf=0)
        length = _norm(change)
        usable = (np.maximum(size, earlier) < CLOSE) & (size < 2 * earlier) & (length > 0)
        unit = np.where(usable, 1 / np.where(usable, length, 1), 0)[:, None]
        slot, self._turn = self._turn % DEPTH, self._turn + 1
        self._steps[~usable] = self._changes[~usable] = 0
        self._steps[:, slot], self._changes[:, slot] = self._taken * unit, change * unit

        gram = self._changes @ self._changes.swapaxes(1, 2) + 1e-10 * np.eye(DEPTH)
        mix = np.linalg.solve(gram, self._changes @ plain[:, :, None])
        step = plain - (mix * (self._steps + self._changes)).sum(axis=1)
        step *= (LONGEST_STEP / np.maximum(_norm(step), LONGEST_STEP))[:, None]
        # A step against the plain one heads for a solution that the plain iteration would leave.
        forward = usable & (np.einsum("bi,bi->b", step, plain) > 0)
        step = np.where(forward[:, None], step, plain)

        seen = np.where((size < LINEAR) & (size > 1e-13), _norm(self._steps[:, slot]), 1)
        self._gain = np.maximum(self._gain, seen)
        self._plain, self._taken = plain, step
        return step, np.maximum(size * self._gain, _norm(step))


def _norm(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("bi,bi->b", rows, rows))
