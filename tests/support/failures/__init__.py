"""Makes statements fail at every point where they can, and checks what they leave behind.

``python -m failures GROUP...``, run in tests/support/, does that for groups of `statements.GROUPS`.
The groups ``public0`` to ``public11`` between them call every public function.
"""
