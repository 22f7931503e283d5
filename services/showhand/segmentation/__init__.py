"""Cuts demonstrations into skills and merges those that repeat, with CST (Konidaris et al., IJRR 2012)."""

from showhand.model.skill_graph import Abstraction, SkillGraph, Trace
from showhand.segmentation.abstractions import subsets, value_of
from showhand.segmentation.cuts import segment
from showhand.segmentation.live import LiveCutter
from showhand.segmentation.options import Option, options_of
from showhand.segmentation.recordings import skill_graph
from showhand.segmentation.traces import skill_tree

__all__ = [
    "Abstraction",
    "LiveCutter",
    "Option",
    "SkillGraph",
    "Trace",
    "options_of",
    "segment",
    "skill_graph",
    "skill_tree",
    "subsets",
    "value_of",
]
