"""The tuner, in parts that know no workload by name.

`candidates` lays out the space, `search` picks from it, and `trials` records and simulates one pick. `tuner` runs those
on a `bench` within the budget, `changes` pares the best down to the keys that matter, and `report` words the answer.
"""
