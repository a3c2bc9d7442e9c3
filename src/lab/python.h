// What the lab can tell of its Python files before any of them runs.
#ifndef WW_LAB_PYTHON_H
#define WW_LAB_PYTHON_H

#include "lab/lab.h"

// Finds the Python for the folders that need one. Without PyTorch in it, Python variants are
// unsupported, and a Python reference is an error, or with no GPU a warning.
bool ww_lab_find_python(ww_lab *lab);
// After the build, fails the selected files that this Python cannot parse. It needs no PyTorch.
void ww_lab_check_python(ww_lab *lab);

#endif
