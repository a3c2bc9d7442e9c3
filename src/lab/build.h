// Compiles the selected variants and their references, each into a library of its own, so that one
// that does not compile leaves the others alone.
#ifndef WW_LAB_BUILD_H
#define WW_LAB_BUILD_H

#include "lab/lab.h"

// A file that does not compile gets its verdict, and is no failure of this call. Where there is a
// GPU, the runner is built too.
bool ww_lab_build(ww_lab *lab);
// The flags that say how a file of the folder is to be read: its own, the folder's and the user's.
bool ww_lab_source_flags(ww_lab *lab, const ww_lab_folder *folder, const char *file,
                         ww_strings *flags);

#endif
