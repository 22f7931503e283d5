"""The Python SDK."""

from showhand.client._lab import Lab, connect
from showhand.formats.lesson_file import read_lesson, read_scene
from showhand.formats.recordings import FieldMap, read_recording
from showhand.model.demonstration import Demonstration

__all__ = ["Demonstration", "FieldMap", "Lab", "connect", "read_lesson", "read_recording", "read_scene"]
