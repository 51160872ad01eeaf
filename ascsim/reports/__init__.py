"""Readers of a result. Each is independent of the others, and none changes what it reads."""
