"""Loose material as a geometric model, since a hundred real granules would slow the physics fifty times.

A scoop fills when the centre of its rim is under the surface, unless it is tipped past its rim. Tipped past its rim
above the surface, it empties into whatever is beneath its lip. From a mixture it takes what there is most of.
"""

import math
from collections.abc import Mapping, Sequence

from showhand.model.scene import WALL, Scene, Shape

Point = Sequence[float]


class LooseMaterial:
    def __init__(self, scene: Scene) -> None:
        self._tool = scene.tool
        self.containers = {thing.name: thing for thing in scene.objects if thing.shape is Shape.CONTAINER}
        self.contents = {name: dict(thing.contents) for name, thing in self.containers.items()}
        self.load = ""
        self.spilled = 0

    def update(self, centre: Point, up: Point, bottoms: Mapping[str, Point]) -> None:
        """Takes the centre and the unit normal of the scoop's rim, and where each container stands."""
        lean = math.hypot(up[0], up[1])
        tipped = up[2] <= 0 or self._tool.radius * lean > self._tool.depth * up[2]
        if tipped != bool(self.load):
            return
        around = self._container_around(centre, bottoms)
        buried = around is not None and centre[2] < bottoms[around][2] + self._fill_height(around)
        if around and buried and not self.load and any(self.contents[around].values()):
            self.load = min(self.contents[around].items(), key=lambda entry: (-entry[1], entry[0]))[0]
            self.contents[around][self.load] -= 1
        elif self.load and not buried:
            reach = self._tool.radius * up[2] / max(lean, 1e-9)
            lip = (centre[0] + reach * up[0], centre[1] + reach * up[1], centre[2] - self._tool.radius * lean)
            catcher = self._container_around(lip, bottoms)
            if catcher is None or self._fill_height(catcher) >= self.containers[catcher].height:
                self.spilled += 1
            else:
                self.contents[catcher][self.load] = self.contents[catcher].get(self.load, 0) + 1
            self.load = ""

    def _container_around(self, point: Point, bottoms: Mapping[str, Point]) -> str | None:
        for name in sorted(bottoms, key=lambda name: -bottoms[name][2]):
            inside = math.dist(point[:2], bottoms[name][:2]) < self.containers[name].radius - WALL
            if inside and point[2] > bottoms[name][2]:
                return name
        return None

    def _fill_height(self, name: str) -> float:
        volume = sum(self.contents[name].values()) * math.pi * self._tool.radius**2 * self._tool.depth
        return WALL + volume / (math.pi * (self.containers[name].radius - WALL) ** 2)
