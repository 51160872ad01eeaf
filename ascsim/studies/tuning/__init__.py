"""The tuner, in stages that know no workload by name.

candidates (the workload's space) -> legality and realisation (its host code, and the recorded kernel)
-> cost (the engine's lower bound, then the simulator) -> search
"""
