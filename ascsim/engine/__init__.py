"""Turns a Program into a Timeline: it is lowered to flat Tables, and one of two engines runs those.

The engines give the same times and causes, and share no logic, so each tests the other.
"""
