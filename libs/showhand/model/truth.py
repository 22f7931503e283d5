"""The simulator's own state. Only the simulated teacher and the judge see it."""

from dataclasses import dataclass

from showhand.model.scene import Scene
from showhand.model.world import World


@dataclass(frozen=True, eq=False)
class Truth:
    staged: Scene
    """The scene as it was at the last reset."""
    world: World
    spilled: int = 0
    """Scoopfuls that fell outside every container."""
    hits: tuple[str, ...] = ()
    """Each pair of things that collided, in words."""
