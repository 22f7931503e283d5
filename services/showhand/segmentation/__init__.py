"""Cuts demonstrations into skills and merges those that repeat, with CST (Konidaris et al., IJRR 2012)."""

from showhand.model.skill_graph import Abstraction, SkillGraph, Trace
from showhand.segmentation.abstractions import subsets, value_of
from showhand.segmentation.cuts import segment
from showhand.segmentation.traces import skill_tree

__all__ = ["Abstraction", "SkillGraph", "Trace", "segment", "skill_tree", "subsets", "value_of"]
