"""Where loose material may reach. Nothing sees it, so that follows from a container's radius, which may be wrong."""

from showhand.model.scene import WALL, SceneObject, Tool
from showhand.predicates.geometry import surface_height


def surface_if_wider(container: SceneObject, tool: Tool, by: float) -> float:
    """The height in the world if the radius is this many metres more than described. It is never above the rim."""
    floor, inside = float(container.above_bottom(WALL)[2]), container.radius - WALL
    fill = (surface_height(container, tool) - floor) * (inside / max(inside + by, inside / 2)) ** 2
    return min(floor + fill, float(container.top_in_world[2]))
