// Where things are on this machine: the user's folders for warpwise, and the running program.
#ifndef WW_BASE_PLACES_H
#define WW_BASE_PLACES_H

#include "base/text.h"

// The path of `name` in warpwise's folder under XDG_CONFIG_HOME, XDG_CACHE_HOME or XDG_STATE_HOME,
// or under their defaults in HOME. NULL if the user has no home. Nothing is created.
const char *ww_config_path(ww_arena *arena, const char *name);
const char *ww_cache_path(ww_arena *arena, const char *name);
const char *ww_state_path(ww_arena *arena, const char *name);

// The folder of the running executable, or NULL.
const char *ww_own_folder(ww_arena *arena);
// What precedes the last slash: "." if there is none.
const char *ww_path_folder(ww_arena *arena, const char *path);
// The absolute path with no symbolic links, or NULL if there is no such file.
const char *ww_path_resolve(ww_arena *arena, const char *path);
// The same, or `path` itself.
const char *ww_path_resolve_or_keep(ww_arena *arena, const char *path);
bool ww_path_is_folder(const char *path);
bool ww_path_is_file(const char *path); // a regular one

// Creates a folder and its parents, as far as they are missing.
bool ww_folder_create(ww_arena *arena, const char *path, ww_error *error);

typedef WW_LIST(const char *) ww_strings;
// The paths of a folder's entries but the hidden ones, sorted with numbers by value. None if it
// cannot be read.
ww_strings ww_folder_list(ww_arena *arena, const char *path);

#endif
