"""Takes each ordering rule out of a copy of the source, to show that the tests notice.

`rules` is the table of mutations, and `scratch` makes and builds the copies.
"""
