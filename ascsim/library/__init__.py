"""Ascend C's routines of several instructions, each written once for both front ends."""
