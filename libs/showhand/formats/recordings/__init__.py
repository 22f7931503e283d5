"""Recordings in files: tables, arrays, LeRobot data sets, ROS bags and MCAP."""

from showhand.formats.recordings._assemble import Recording
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._inspect import Inspection, inspect_file
from showhand.formats.recordings._read import read_recording, read_recordings
from showhand.formats.recordings._report import Report
from showhand.formats.recordings._write import Written, check_target, write_recordings, write_table

__all__ = [
    "FieldMap",
    "Inspection",
    "Recording",
    "Report",
    "Written",
    "check_target",
    "inspect_file",
    "read_recording",
    "read_recordings",
    "write_recordings",
    "write_table",
]
