"""Chips as data, and what one instruction costs on them."""
