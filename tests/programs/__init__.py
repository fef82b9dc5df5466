"""Random NumPy programs as Python source: their generator, their checker and a shrinker.

`builder` makes operands and formulas, `statements` holds the table of statement kinds and the
families of programs, and `checker` runs a program under NumPy, unfused and fused.
"""
