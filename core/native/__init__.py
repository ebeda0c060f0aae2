"""Readers in native code, which a file can crash or swell. `core.tables` runs each in a child.

They import little, as a small file should not wait for a child to start.
"""
