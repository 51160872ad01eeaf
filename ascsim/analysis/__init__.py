"""Figures derived from a Program and its Timeline. Times here are cycles."""
