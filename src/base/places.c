#include "base/places.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The XDG specification has a relative path ignored.
static const char *user_path(ww_arena *arena, const char *variable, const char *in_home,
                             const char *name) {
    const char *base = getenv(variable), *home = getenv("HOME");
    if (base && base[0] == '/') {
        return ww_string_format(arena, "%s/warpwise/%s", base, name);
    }
    return home && *home ? ww_string_format(arena, "%s/%s/warpwise/%s", home, in_home, name) : NULL;
}

const char *ww_config_path(ww_arena *arena, const char *name) {
    return user_path(arena, "XDG_CONFIG_HOME", ".config", name);
}

const char *ww_cache_path(ww_arena *arena, const char *name) {
    return user_path(arena, "XDG_CACHE_HOME", ".cache", name);
}

const char *ww_state_path(ww_arena *arena, const char *name) {
    return user_path(arena, "XDG_STATE_HOME", ".local/state", name);
}

const char *ww_own_folder(ww_arena *arena) {
    const char *program = ww_path_resolve(arena, "/proc/self/exe");
    return program ? ww_path_folder(arena, program) : NULL;
}

const char *ww_path_folder(ww_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return !slash          ? "."
           : slash == path ? "/"
                           : ww_string_format(arena, "%.*s", (int)(slash - path), path);
}

const char *ww_path_resolve(ww_arena *arena, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? ww_string_format(arena, "%s", resolved) : NULL;
}

const char *ww_path_resolve_or_keep(ww_arena *arena, const char *path) {
    const char *real = ww_path_resolve(arena, path);
    return real ? real : path;
}

bool ww_path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool ww_path_is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool ww_folder_create(ww_arena *arena, const char *path, ww_error *error) {
    char *part = ww_string_format(arena, "%s/", path);
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int cause = mkdir(part, 0777) == 0 ? 0 : errno;
        if (cause != 0 && !ww_path_is_folder(part)) {
            return ww_fail(error, WW_ERROR_IO, "%s: the folder cannot be created: %s.", part,
                           cause == EEXIST ? "a file has that name" : strerror(cause));
        }
        *slash = '/';
    }
    return true;
}

static int compare_paths(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

typedef struct {
    DIR *stream;
} open_folder;

static void close_folder(void *resource) {
    open_folder *folder = resource;
    if (folder->stream) {
        closedir(folder->stream);
        folder->stream = NULL;
    }
}

ww_strings ww_folder_list(ww_arena *arena, const char *path) {
    ww_strings paths = {0};
    open_folder *folder = WW_NEW(arena, open_folder);
    ww_arena_defer(arena, close_folder, folder);
    folder->stream = opendir(path);
    const char *slash = ww_slice_ends_with(ww_slice_of(path), "/") ? "" : "/";
    for (const struct dirent *entry; folder->stream && (entry = readdir(folder->stream));) {
        if (entry->d_name[0] != '.') {
            WW_PUSH(arena, paths, ww_string_format(arena, "%s%s%s", path, slash, entry->d_name));
        }
    }
    close_folder(folder);
    if (paths.items) {
        qsort((void *)paths.items, paths.count, sizeof *paths.items, compare_paths);
    }
    return paths;
}
