"""Missing values, repeated and backward times, gaps and sign flips: each is refused or handled, with its row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from showhand.formats.recordings._channels import MOTION
from showhand.formats.recordings._field_map import OBJECT, Doubt, FieldMap
from showhand.formats.recordings._gather import CLOCK, INDEX, Track
from showhand.formats.recordings._source import BATCH_VALUES, Channels, spec_of
from showhand.formats.recordings._spool import Spool
from showhand.model.arrays import Array, Mask
from showhand.model.counts import counted
from showhand.model.errors import InvalidInput

GAP = 5
"""A step this many times the usual one is a gap."""
_DROPPED = {"missing": "with a missing value", "repeats": "at a repeated time", "backward": "whose time goes backward"}


@dataclass
class Tally:
    count: int = 0
    index: int = 0
    """Of the first such sample or, for gaps, the one after the longest."""
    size: float = 0.0

    def add(self, found: Mask, block: Array) -> None:
        if found.any():
            self.index = self.index if self.count else int(block[INDEX, found.argmax()])
            self.count += int(found.sum())


class Checker:
    """Goes through a track a block at a time."""

    def __init__(self, track: Track, chosen: Channels, field_map: FieldMap, place: Callable[[int], str]) -> None:
        self.track, self._map = track, field_map
        self.place = (lambda index: f"{track.topic}, message {index + 1}") if track.topic else place
        own = {key: columns for key, columns in chosen.items() if any(each in track.rows for each in columns)}
        self._time = "its stamp" if track.topic else spec_of(own.get("time", []))
        self._needed = {
            track.rows[each]: str(each) for key in MOTION for each in own.get(key, []) if each in track.rows
        }
        self._needed[CLOCK] = self._time
        turning = own.get("orientation", [])
        self._quat_name, self._quat = spec_of(turning), [track.rows[each] for each in turning if each in track.rows]
        leading = own.get("position") or own.get("joints") or turning
        self._followers = sorted(self._needed.keys() - {CLOCK, *(track.rows.get(each) for each in leading if each)})
        self._objects = [
            [track.rows[each] for each in columns[3:] if each in track.rows]
            for key, columns in own.items()
            if key.startswith(OBJECT) and columns[3:]
        ]
        self._last_readings, self.held, self.unseen = np.full((len(self._followers), 1), np.nan), Tally(), Tally()
        self.gaps, self.flips, self.dropped = Tally(), Tally(), {key: Tally() for key in _DROPPED}

    def run(self) -> Track:
        """The track without the samples that may be dropped. Any other fault is refused."""
        spool = self.track.spool
        if self._map.backward == "sort":
            whole = np.hstack(list(spool))
            order, size = np.argsort(whole[CLOCK], kind="stable"), max(1, BATCH_VALUES // len(whole))
            spool = _respooled(spool, (whole[:, order[at : at + size]] for at in range(0, len(order), size)))
        steps = np.diff(np.concatenate([block[CLOCK] for block in islice(spool, 3)]))
        step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
        if {"drop", "hold"} & {self._map.missing, self._map.repeats, self._map.backward}:
            spool = _respooled(spool, self._sound_blocks(spool, step))
        else:
            for _ in self._sound_blocks(spool, step):
                pass
        if not spool.samples:
            raise InvalidInput(f"{self.place(self.dropped['missing'].index)}: no sample from here on is complete")
        return replace(self.track, spool=spool, step=step)

    def notes(self, per_second: float, *, flips: bool) -> Iterator[tuple[str, str]]:
        for key, tally in self.dropped.items():
            if tally.count:
                yield key, f"dropped {counted(tally.count, 'sample')} {_DROPPED[key]}, from {self.place(tally.index)}"
        if self.held.count:
            yield (
                "held",
                f"held the last reading in {counted(self.held.count, 'row')}, from {self.place(self.held.index)}",
            )
        if self.unseen.count:
            where = f"{counted(self.unseen.count, 'time')}, from {self.place(self.unseen.index)}"
            yield "unseen", f"took an object as unseen where its quaternion is not of unit length: {where}"
        if self.gaps.count:
            longest = f"{self.gaps.size / per_second:.3g} s before {self.place(self.gaps.index)}"
            yield "gaps", f"kept {counted(self.gaps.count, 'gap')} in time, the longest {longest}"
        if flips and self.flips.count:
            yield (
                "flips",
                f"removed {counted(self.flips.count, 'quaternion sign flip')}, from {self.place(self.flips.index)}",
            )

    def _sound_blocks(self, spool: Spool, step: float) -> Iterator[Array]:
        latest, before = np.nan, np.zeros((4, 1))
        for block in spool:
            block = self._complete(block)
            clock = block[CLOCK]
            steps = clock - np.fmax.accumulate(np.r_[latest, clock])[:-1]
            stalls = {"repeats": (steps == 0, "repeats the time before it"), "backward": (steps < 0, "goes backward")}
            for key, (found, cause) in sorted(
                stalls.items(), key=lambda item: item[1][0].argmax() if len(clock) else 0
            ):
                if key == "backward" and found.any() and clock[found.argmax()] <= spool.low[CLOCK] + step:
                    cause += (
                        " to its start; if that begins another demonstration, --map demonstration=COLUMN splits them"
                    )
                self._drop(key, found, block, f"{self._time} {cause}")
            if (stalled := steps <= 0).any():
                block, steps = block[:, ~stalled], steps[~stalled]
            if not len(steps):
                continue
            latest = block[CLOCK, -1]
            if step and (gaps := steps > GAP * step).any():
                self.gaps.count += int(gaps.sum())
                if steps[longest := np.nanargmax(steps)] > self.gaps.size:
                    self.gaps.index, self.gaps.size = int(block[INDEX, longest]), steps[longest]
            if len(self._quat) == 4:
                quats = np.hstack([before, block[self._quat]])
                self.flips.add(np.einsum("ij,ij->j", quats[:, 1:], quats[:, :-1]) < 0, block)
                before = quats[:, -1:]
            yield block

    def _complete(self, block: Array) -> Array:
        if self._map.missing == "hold":
            self._hold(block)
        for rows in self._objects:
            self.unseen.add(off_unit(block[rows]) & block[rows].any(axis=0), block)
        finite = np.isfinite(block)[list(self._needed)]
        if (bad := ~np.asarray(finite.all(axis=0))).any():
            name = list(self._needed.values())[finite[:, bad.argmax()].argmin()]
            sparse = not np.isfinite(block[self._followers]).all()
            self._drop("missing", bad, block, f"{name} is empty or not finite", ("hold", "drop") if sparse else ())
            block = block[:, ~bad]
        if len(self._quat) == 4 and (bad := off_unit(block[self._quat])).any():
            self._drop("missing", bad, block, f"{self._quat_name} is not a unit quaternion")
            block = block[:, ~bad]
        if len(self._quat) == 9 and (bad := no_rotation(block[self._quat])).any():
            self._drop("missing", bad, block, f"{self._quat_name} is not a rotation matrix")
            block = block[:, ~bad]
        return block

    def _hold(self, block: Array) -> None:
        """Fills the empty cells of every channel but the leading one, whose own rows are the samples."""
        readings = np.hstack([self._last_readings, block[self._followers]])
        self.held.add(~np.isfinite(readings[:, 1:]).all(axis=0), block)
        latest = np.maximum.accumulate(np.isfinite(readings) * np.arange(readings.shape[1]), axis=1)
        filled = np.take_along_axis(readings, latest, axis=1)
        block[self._followers], self._last_readings = filled[:, 1:], filled[:, -1:]

    def _drop(self, key: str, found: Mask, block: Array, cause: str, options: tuple[str, ...] = ()) -> None:
        if found.any() and getattr(self._map, key) not in ("drop", "hold"):
            options = options or (("sort", "drop") if key == "backward" else ("drop",))
            raise Doubt(
                f"{self.place(int(block[INDEX, found.argmax()]))}: {cause}",
                key,
                options,
                guess=options[0] * (key != "backward"),
            )
        self.dropped[key].add(found, block)


def off_unit(quats: Array) -> Mask:
    """Which of these (4, n) quaternions are over 5% from unit length."""
    return np.asarray(np.abs(np.sqrt(np.einsum("ij,ij->j", quats, quats)) - 1) > 0.05)


def no_rotation(entries: Array) -> Mask:
    """Which of these (9, n) matrices are over 5% from being a rotation."""
    matrices = entries.T.reshape(-1, 3, 3)
    skew = np.abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
    return np.asarray(~((skew < 0.05) & (np.linalg.det(np.nan_to_num(matrices)) > 0)))


def _respooled(old: Spool, blocks: Iterator[Array]) -> Spool:
    spool = Spool(old.scratch, len(old.low))
    for block in blocks:
        spool.append(block)
    return spool
