// `warpwise lab new`: a working folder, from the files in data/lab/templates.
#ifndef WW_LAB_CREATE_H
#define WW_LAB_CREATE_H

#include "lab/lab.h"

// Overwrites nothing: if any of its files is there, none is written. Only a .gitignore is added to.
// `template_name` may be NULL. Adds the paths of the files to `written`.
bool ww_lab_create(ww_lab *lab, const char *path, const char *template_name, ww_strings *written);

#endif
