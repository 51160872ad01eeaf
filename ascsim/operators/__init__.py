"""Registry operators: a folder with op_host/ and op_kernel/, built and run as the vendor's tools would.

`folders` and `includes` find the sources. `host_build` and `host_process` run the tiling, and `kernel_build` makes the
kernel for its key. `operator` holds those builds, `tilings` runs one call through them, and `kernel` launches it.
"""
