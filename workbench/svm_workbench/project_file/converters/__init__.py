"""Converters between domain objects and the structs of `schema`.

Each `encode_*` function has a `decode_*` inverse. They access domain objects only through typed
attributes and keyword arguments, so that mypy checks them and a rename cannot change the format.
"""
