"""Random NumPy programs as Python source: their generator, their checker and a shrinker.

`builder` makes operands and formulas, `statements` holds the table of statement kinds and the
families of programs, and `scope` the helpers that programs call. `checker` runs a program under
NumPy, unfused and fused, and `search` does so for as long as it is asked to.
"""
