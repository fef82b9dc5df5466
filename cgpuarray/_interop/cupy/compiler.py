"""`cupy.cuda.compiler`."""

from ..._custom.user_code import CompileError as CompileException

__all__ = ["CompileException"]
