"""Compiles a Python file without running it.

Usage: check_syntax.py FILE. At a fault, it prints "LINE: CAUSE" and exits with EX_DATAERR.
"""

import os
import sys
import warnings

warnings.simplefilter("ignore")
try:
    with open(sys.argv[1], "rb") as file:
        compile(file.read(), sys.argv[1], "exec")
except (SyntaxError, ValueError) as fault:  # older versions raise the second for a null byte
    line, cause = getattr(fault, "lineno", None) or 1, getattr(fault, "msg", fault)
    print(f"{line}: {type(fault).__name__}: {cause}")
    sys.exit(os.EX_DATAERR)
