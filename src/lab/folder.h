// Finds what a kernel's folder holds. Nothing is registered: a file is a variant by where it lies.
#ifndef WW_LAB_FOLDER_H
#define WW_LAB_FOLDER_H

#include "lab/lab.h"
#include "lab/sources.h"

// No #include can name a path that has one of these.
#define WW_LAB_BARRED_CHARACTERS "\"\\\n\r"

// Takes the place of the built-in one.
#define WW_LAB_HEADER_FILE "cuda/lab.cuh"

// Adds the folder at `path`, or else at kernels/`path`, or else the kernel folders within `path`.
// The variants and cases that the options ask for are selected.
bool ww_lab_open(ww_lab *lab, const char *path);
// Fails if the options select no variant or no case in any folder.
bool ww_lab_check_selection(ww_lab *lab);

// Or NULL.
ww_lab_variant *ww_lab_find_variant(const ww_lab_folder *folder, const char *name);
// The path of a file of the folder, as the user would write it.
const char *ww_lab_path(ww_arena *arena, const ww_lab_folder *folder, const char *file);
// Without the slashes that end it.
const char *ww_lab_trim_path(ww_arena *arena, const char *path);

#endif
