"""The host's search for a TCubeTiling.

It takes the decisions of CANN's (asc-devkit, impl/adv_api/tiling/matmul), odd ones included, because operators are
tuned around them. Inside, sizes count fractals: 16 rows of M or N, and 32 bytes of K.
"""
