"""Recordings in files: CSV and TSV tables, and npz archives."""

from showhand.formats.recordings._assemble import Recording
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._read import read_recording
from showhand.formats.recordings._source import MAX_BYTES
from showhand.formats.recordings._write import write_table

__all__ = ["MAX_BYTES", "FieldMap", "Recording", "read_recording", "write_table"]
