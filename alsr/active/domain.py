"""The points that may be asked for: a box, perhaps with steps and constraints, or a pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from alsr.errors import UserError
from alsr.protocols import Array
from alsr.space import Space

Constraint = Callable[[Array], Array]  # points (rows, variables) to which of them are allowed
Draw = Callable[[tuple[int, int]], Array]  # a shape to points in the unit cube

MAX_DRAWS = 2_000_000
MAX_POOL_CANDIDATES = 20_000  # of a larger pool, each choice looks at a random part
# Two points are one if they agree to about the digits that a person writes down.
SAME_POINT = 1e-9


class Exhausted(UserError):
    """Every allowed point has been asked for."""


@dataclass(frozen=True)
class Domain:
    space: Space
    constraints: Sequence[Constraint] = ()
    pool: Array | None = None

    @property
    def is_box(self) -> bool:
        """True if an optimiser may roam it freely."""
        stepped = any(variable.step for variable in self.space.variables)
        return self.pool is None and not self.constraints and not stepped

    def candidates(
        self, rng: np.random.Generator, asked: Array, count: int, draw: Draw | None = None
    ) -> Array:
        """Allowed points that are not in `asked`, in random order: a pool's, or up to `count`."""
        if self.pool is not None:
            found = rng.permutation(self._keep(self.pool, asked))[:MAX_POOL_CANDIDATES]
        else:
            found, size, drawn = asked[:0], count, 0
            while len(found) < max(count // 10, 1) and drawn < MAX_DRAWS:
                points = self.space.from_unit((draw or rng.random)((size, len(self.space))))
                found = np.vstack([found, points if self.is_box else self._keep(points, asked)])
                drawn, size = drawn + size * len(self.space), min(8 * size, 50_000)
            found = found[:count]
        if len(found) == 0:
            raise Exhausted(
                "no point is left that is allowed and not yet in the data. "
                "Widen the bounds, loosen the constraints, or add candidates."
            )
        return found

    def _keep(self, points: Array, asked: Array) -> Array:
        for constraint in self.constraints:
            points = points[constraint(points)]
        return points[~np.isin(self._keys(points), self._keys(asked))]

    def _keys(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            cells = np.round(self.space.to_unit(points) / SAME_POINT + 0.123) + 0.0
        return np.ascontiguousarray(cells).view(f"V{cells.itemsize * len(self.space)}").ravel()
