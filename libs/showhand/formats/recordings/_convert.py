"""From the columns of a file to a trajectory in SI units, a block at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from showhand.formats.recordings import _units as units
from showhand.formats.recordings._align import Alignment
from showhand.formats.recordings._faults import off_unit
from showhand.formats.recordings._field_map import CHOICES, OBJECT, Doubt, FieldMap
from showhand.formats.recordings._gather import CLOCK, Track
from showhand.formats.recordings._grippers import closes_high
from showhand.formats.recordings._names import JOINT_PREFIX, UNITS, plain, split_unit
from showhand.formats.recordings._source import Channels, Column, spec_of
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.trajectory import Trajectory

_LOOKED_AT = 50_000


class Conversion:
    """Settles every unit and convention when it is made, so that converting raises no doubt halfway."""

    def __init__(
        self, tracks: dict[str, Track], chosen: Channels, field_map: FieldMap, clock: units.Clock, *, exported: bool
    ) -> None:
        self._tracks, self._chosen, self._map, self._clock = tracks, chosen, field_map, clock
        self._scales: dict[str, Array] = {}
        self._orders: dict[str, list[int]] = {}
        self.untouched: set[str] = set()
        """The channels whose quaternions are kept as they are."""
        self.joint_names = self._name_joints(exported)
        self._mirror: float | None = None
        self.notes: dict[str, str] = {}
        if exported:
            self.untouched.update(chosen)
            keys = (key for key in CHOICES if key.endswith(("_unit", "quat_order", "_high")))
            if any(getattr(field_map, key) in CHOICES[key][1:] for key in keys):  # the first choice is Showhand's own
                self.notes["stated"] = "an export states its own units and conventions, so the mapping's were not used"
            return
        angles = turning if len(turning := chosen.get("orientation", [])) == 3 else []
        for key, columns in chosen.items():
            if key == "joints":
                units.require_alike(angles, columns, "joint_unit", field_map, self._reach)
                self._scales[key] = units.per_si_unit(columns, "joint_unit", field_map, self._reach)
            elif key == "position":
                self._scales[key] = units.per_si_unit(columns, "length_unit", field_map, self._reach)
            elif key.startswith(OBJECT):
                units.require_alike(chosen.get("position", []), columns[:3], "object_unit", field_map, self._reach)
                self._scales[key] = units.per_si_unit(columns[:3], "object_unit", field_map, self._reach)
            elif columns is angles:
                self._scales[key] = units.per_si_unit(columns, "angle_unit", field_map, self._reach)
                if not field_map.angles:
                    spec = spec_of(columns).lower() + "".join(each.label.lower() for each in columns if each)
                    raise Doubt(
                        f"{spec_of(columns)}: three values may be roll, pitch and yaw or a rotation vector",
                        "angles",
                        guess="rpy" * ("roll" in spec) or "rotvec" * ("axis" in spec),
                    )
            if (key, len(columns)) == ("orientation", 4) or (key.startswith(OBJECT) and len(columns) == 7):
                self._orders[key] = units.xyzw_order(columns[-4:], field_map)
                if columns[-1] and units.unit_of(columns[-1]) == "signed":
                    self.untouched.add(key)
        units.check_newtons(chosen.get("wrench", []))
        if fingers := [each for each in chosen.get("gripper", []) if each]:
            self._settle_gripper(fingers)

    def parts(self, alignment: Alignment) -> Iterator[Trajectory]:
        last_seen: dict[str, Array] = {}
        for clock, blocks in alignment:
            values: dict[str, Any] = {}
            objects = {}
            for key, block in blocks.items():
                if (scale := self._scales.get(key)) is not None and (scale != 1).any():
                    block[: len(scale)] /= scale
                if key.startswith(OBJECT):
                    objects[key.removeprefix(OBJECT)] = self._object(key, block, last_seen)
                elif key == "orientation":
                    values["quats_xyzw"] = self._quats(key, block, last_seen)
                elif key == "gripper":
                    values[key] = _gap(block) if self._mirror is None else self._mirror - _gap(block)
                elif key != "time":
                    values["positions" if key == "position" else key] = block.T
            times = (clock - self._clock.zero) / self._clock.per_second
            if "time" in blocks and alignment.base.topic:  # a value in the messages stands in for their stamps
                times = blocks["time"][0] / UNITS["time_unit"].get(self._map.time_unit or "s", 1 / 86_400)
                times = times + blocks["time"][1:].sum(axis=0) / 1e9 if len(blocks["time"]) > 1 else times
            yield Trajectory(times, joint_names=self.joint_names, objects=objects, **values)

    def _range(self, column: Column) -> Array:
        track = self._tracks[column.field.topic]
        return np.array([track.spool.low[track.rows[column]], track.spool.high[track.rows[column]]])

    def _reach(self, column: Column) -> float:
        return float(np.nan_to_num(np.abs(self._range(column)), posinf=0).max())

    def _some(self, columns: Sequence[Column]) -> tuple[Array, Array]:
        """Times and values from all over the recording, of those columns that share the first one's topic."""
        track = self._tracks[columns[0].field.topic]
        block = track.spool.thinned(_LOOKED_AT)
        return block[CLOCK] / self._clock.per_second, block[
            [track.rows[each] for each in columns if each in track.rows]
        ]

    def _settle_gripper(self, fingers: list[Column]) -> None:
        scale = UNITS["length_unit"].get(units.unit_of(fingers[0]), 1.0)
        self._scales["gripper"] = np.full((len(fingers), 1), scale)
        ends = _gap(np.array([self._range(each) for each in fingers]) / scale)

        def readings() -> tuple[Array, Array]:
            times, block = self._some(fingers)
            return times, _gap(block / scale)

        mirrored, note = closes_high(fingers, self._map, ends.max(), readings)
        self._mirror = float(ends.sum()) if mirrored else None
        if mirrored and ends[0] == ends[1]:
            note = f"{spec_of(fingers)} never changes, so it has no range to be mirrored in, and is kept as it is"
        if note:
            self.notes["gripper"] = note

    def _name_joints(self, exported: bool) -> tuple[str, ...]:
        columns = [each for each in self._chosen.get("joints", []) if each]
        if exported:
            return tuple(each.label for each in columns)
        four_qs = len(columns) == 4 and all(
            plain(str(each.field.name)).rstrip("_0123456789") == "q" for each in columns
        )
        if four_qs and not self._map.joints and not off_unit(self._some(columns)[1]).any():
            spec = spec_of(columns)
            raise Doubt(
                f"{spec} looks like a quaternion; if it is joints, say --map joints={spec}, or if it is one,",
                "orientation",
                [spec],
                guess=spec,
            )
        names = tuple(map(_joint_name, columns))
        if len(set(names)) < len(names) or not all(each.label for each in columns):
            return tuple(f"joint{number}" for number in range(1, len(names) + 1))
        return names

    def _quats(self, key: str, block: Array, last_seen: dict[str, Array]) -> Array:
        """Of unit length, and each on the same side as the one before, since q and -q are one rotation."""
        if len(block) == 4:
            quats = block[self._orders.get(key, [0, 1, 2, 3])].T
        elif len(block) == 9:
            quats = quaternions.from_matrix(block.T.reshape(-1, 3, 3))
        elif self._map.angles == "rotvec":
            quats = quaternions.from_rotvec(block.T)
        else:
            quats = quaternions.from_roll_pitch_yaw(block.T)
        if key in self.untouched:
            return quats
        lengths = np.sqrt(np.einsum("ij,ij->i", quats, quats))[:, None]
        quats /= np.where(np.abs(lengths - 1) > 1e-12, lengths, 1.0)
        if (seen := ~np.isnan(lengths[:, 0])).any():
            shown = quats if seen.all() else quats[seen]
            joined = quaternions.continuing(last_seen.get(key), shown)
            last_seen[key] = joined[-1]
            if seen.all():
                return joined
            quats[seen] = joined
        return quats

    def _object(self, key: str, block: Array, last_seen: dict[str, Array]) -> Pose:
        if len(block) == 3:
            block = np.vstack([block, np.tile(quaternions.IDENTITY[:, None], block.shape[1])])
        if key not in self.untouched:  # a tracker that loses an object may give zeros for its quaternion
            block[:, ~np.isfinite(block).all(axis=0) | off_unit(block[3:])] = np.nan
        return Pose(block[:3].T, self._quats(key, block[3:], last_seen))


def _gap(fingers: Array) -> Array:
    """One reading as it is, or the distances of two fingers from the middle."""
    gap: Array = fingers[0] if len(fingers) == 1 else np.abs(fingers).sum(axis=0)
    return gap


def _joint_name(column: Column) -> str:
    if column.label.lower().startswith(JOINT_PREFIX):
        return split_unit(column.label)[0][len(JOINT_PREFIX) :]
    return column.label.removesuffix(".pos") if column.field.labels else plain(column.label)
