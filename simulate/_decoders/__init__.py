"""Decoders, each with its plain definition and any compiled form."""
