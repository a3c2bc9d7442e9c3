// Finds the sections of a Markdown file, and rewrites the blocks between the lab's markers. Every
// other byte stays as it is.
#ifndef WW_LAB_README_H
#define WW_LAB_README_H

#include "base/places.h"

typedef struct {
    const char *title; // as the template has it
    const char *words; // any of which a heading for it has, with a blank before and after each
    const char *key;   // of its block, or NULL for a section of prose alone
    const char *block; // the new contents
    // The rest is set by the refresh.
    bool is_present;
    bool has_prose;
} ww_readme_section;

// A section that has a heading and no block gets one at its end. Fails if a block is not closed.
// Other faulty markers add to `warnings`, and no block is put beside them.
bool ww_readme_refresh(const char *path, ww_slice text, ww_readme_section *sections, size_t count,
                       ww_buffer *out, ww_strings *warnings, ww_error *error);

#endif
