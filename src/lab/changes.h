// What has become of a folder since a stored run. With a NULL `run`, nothing has.
#ifndef WW_LAB_CHANGES_H
#define WW_LAB_CHANGES_H

#include "lab/results.h"

// The run's entry for the variant, or NULL.
const json_t *ww_lab_stored_variant(const json_t *run, const ww_lab_variant *variant);
// The same, but NULL also if its code or what it was checked against has changed.
const json_t *ww_lab_current_variant(ww_arena *arena, const ww_lab_folder *folder,
                                     const json_t *run, const ww_lab_variant *variant);
// The variants that the run has not seen as they are now, and then the changed files that bear on
// all.
ww_strings ww_lab_stale(ww_arena *arena, const ww_lab_folder *folder, const json_t *run);
// Adds the run's variants that the folder no longer has, unless `names` has them.
void ww_lab_add_removed(ww_arena *arena, const ww_lab_folder *folder, const json_t *run,
                        ww_strings *names);

#endif
