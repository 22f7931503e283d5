"""Cuts a recording into strokes, with the changepoint detection of CST (Konidaris et al., IJRR 2012)."""

from showhand.segmentation.cuts import segment

__all__ = ["segment"]
