"""Anderson's acceleration of many fixed-point iterations at once, with damping for those that oscillate."""

import numpy as np

DEPTH = 6
#: Extrapolation starts only this close to a solution, so that it cannot carry the iteration to another one.
CLOSE = 0.1
LONGEST_STEP = 0.5
#: After this many steps without a new least residual, extrapolation rests for twice as many.
PATIENCE = 12
#: A slow change of the residual says something about the error only between these sizes.
LINEAR = (1e-13, 1e-4)


class Anderson:
    """Turns each plain step (a row of real numbers) into a better one, and estimates the remaining error."""

    def __init__(self, count: int, size: int) -> None:
        self._steps, self._changes = np.zeros((2, count, DEPTH, size))
        self._plain, self._taken = np.zeros((2, count, size))
        self._size, self._least = np.full((2, count), np.inf)
        self._stalled = np.zeros(count, int)
        self._damping = np.ones(count)
        #: The most that the estimate has moved for a unit change of the residual: 1/(1 - rate).
        self._gain = np.ones(count)

    def keep(self, rows: np.ndarray) -> None:
        vars(self).update({name: state[rows] for name, state in vars(self).items()})

    def improve(self, plain: np.ndarray, turn: int) -> tuple[np.ndarray, np.ndarray]:
        """The step to take at iteration `turn`, and the distance that remains to the solution."""
        size, change = _norm(plain), plain - self._plain
        self._stalled = np.where(size < 0.9 * self._least, 0, self._stalled + 1)
        self._least = np.where(self._stalled == 0, size, self._least)
        rests = self._stalled % (3 * PATIENCE) >= PATIENCE
        usable = (
            (np.maximum(size, self._size) < CLOSE) & (size < 2 * self._size) & change.any(axis=1) & ~rests
        )
        overshot = (
            ~usable & (_dot(plain, self._taken) < 0) & (_dot(plain, self._plain) < -0.5 * self._size**2)
        )
        self._damping = np.where(overshot, self._damping / 2, np.minimum(self._damping * 1.1, 1))

        self._steps[~usable] = self._changes[~usable] = 0
        step, slot = self._damping[:, None] * plain, turn % DEPTH
        if usable.any():
            unit = np.divide(1, _norm(change), out=np.zeros_like(size), where=usable)[:, None]
            self._steps[:, slot], self._changes[:, slot] = self._taken * unit, change * unit
            leap = self._extrapolated(plain, min(turn + 1, DEPTH))
            # A step against the plain one heads for a solution that the plain iteration would leave.
            step = np.where((usable & (_dot(leap, plain) > 0))[:, None], leap, step)

        is_linear = (size > LINEAR[0]) & (size < LINEAR[1])
        self._gain = np.maximum(self._gain, _norm(self._steps[:, slot]) * is_linear)
        self._plain, self._taken, self._size = plain, step, size
        # The gain seen so far is a lower bound, and the likelier to fall short the longer the run has been.
        caution = np.where(size > LINEAR[0], np.clip((turn / 6) ** 3, 1, 100), 1)
        return step, np.maximum(size * self._gain * caution, _norm(step))

    def _extrapolated(self, plain: np.ndarray, depth: int) -> np.ndarray:
        """The step to where the recent changes, taken as linear, make the residual least."""
        steps, changes = self._steps[:, :depth], self._changes[:, :depth]
        gram = changes @ changes.swapaxes(1, 2) + 1e-10 * np.eye(depth)
        mix = np.linalg.solve(gram, changes @ plain[:, :, None]).swapaxes(1, 2)
        step = self._damping[:, None] * (plain - (mix @ changes)[:, 0]) - (mix @ steps)[:, 0]
        return step * (LONGEST_STEP / np.maximum(_norm(step), LONGEST_STEP))[:, None]


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("bi,bi->b", left, right)


def _norm(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(rows, rows))
