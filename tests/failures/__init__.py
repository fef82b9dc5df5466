"""Makes statements fail at every point where they can, and checks what they leave behind.

``python -m failures GROUP...``, run in tests/, does that for groups of `statements.GROUPS`. The
group ``public`` calls every public function, and takes minutes.
"""
