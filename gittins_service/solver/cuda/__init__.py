"""Solving slices on an NVIDIA GPU. This needs the package's `cuda` extra, and nothing else loads it.

The recursion, the brackets and the prices are the CPU's own code. Only the lanes differ: here each
is one thread of a warp, and a warp sweeps one block of prices.
"""
