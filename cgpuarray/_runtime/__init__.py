"""Devices, streams, the memory pool, and finding NVIDIA's libraries."""
