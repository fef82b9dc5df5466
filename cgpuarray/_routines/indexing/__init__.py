"""Indexing routines: taking, putting, choosing, masks, and arrays of indices."""
