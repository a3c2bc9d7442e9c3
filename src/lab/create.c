#include "lab/create.h"

#include "base/embedded.h"
#include "base/file.h"
#include "compile/source.h"
#include "job/source/tokens.h"
#include "lab/folder.h"
#include "lab/report.h"
#include "render/markup.h"

#include <string.h>
#include <sys/stat.h>

static const char TITLE[] = "# NAME";
static const char IGNORE_FILE[] = ".gitignore";
static const char ALL[] = " cuda torch extension triton cutlass ";

static const struct {
    const char *templates; // that have it
    const char *source, *file;
} FILES[] = {
    {ALL, "templates/README.md", "README.md"},
    {ALL, "templates/cases.ini", "cases.ini"},
    {" cuda cutlass ", "templates/reference.cu", "reference.cu"},
    {" torch extension triton ", "templates/reference.py", "reference.py"},
    {" cuda torch triton cutlass ", "templates/naive.cu", "cuda/naive.cu"},
    {" extension ", "templates/bound.cu", "cuda/naive.cu"},
    {" extension ", "templates/ext.cpp", "ext.cpp"},
    {" triton ", "templates/blocked.py", "triton/blocked.py"},
    {" cutlass ", "templates/arrays.cu", "cutlass/arrays.cu"},
    {ALL, "lab.cuh", "cuda/lab.cuh"},
    {ALL, "templates/gitignore", IGNORE_FILE},
};

// The one file that may be there already, as in a fresh repository.
static bool is_extended(const char *path) {
    return strcmp(ww_path_base_name(path), IGNORE_FILE) == 0 && ww_path_is_file(path);
}

// Appends `text`, unless the file has its last line, which is the pattern.
static bool extend_file(ww_lab *lab, const char *path, const char *text) {
    ww_slice old, pattern = ww_slice_trim(ww_slice_of(strchr(text, '\n')));
    if (!ww_file_read(lab->arena, path, &old, lab->error)) {
        return false;
    }
    for (ww_slice rest = old, line; ww_slice_split(&rest, '\n', &line);) {
        if (ww_slice_is_same(ww_slice_trim(line), pattern)) {
            return true;
        }
    }
    ww_buffer whole = {.arena = lab->arena};
    ww_buffer_append(&whole, old);
    ww_buffer_printf(&whole, "%s%s", old.size == 0 || ww_slice_ends_with(old, "\n") ? "" : "\n",
                     text);
    return ww_file_write(lab->arena, path, (ww_slice){whole.data, whole.size}, lab->error);
}

static bool write_file(ww_lab *lab, const char *source, const ww_lab_folder *folder,
                       const char *path) {
    ww_arena *arena = lab->arena;
    const char *text = ww_embedded_find(ww_string_format(arena, "data/lab/%s", source))->data;
    if (is_extended(path)) {
        return extend_file(lab, path, text);
    }
    if (!ww_folder_create(arena, ww_path_folder(arena, path), lab->error)) {
        return false;
    }
    if (strncmp(text, TITLE, strlen(TITLE)) == 0) {
        const char *root = ww_path_resolve(arena, folder->path);
        const char *name =
            ww_string_from(arena, ww_slice_of(ww_path_base_name(root ? root : folder->path)));
        text = ww_string_format(arena, "# %s%s", ww_markup_prose(arena, name, false),
                                text + strlen(TITLE));
    }
    return ww_file_write(arena, path, ww_slice_of(text), lab->error);
}

bool ww_lab_create(ww_lab *lab, const char *path, const char *template_name, ww_strings *written) {
    ww_slice name = ww_slice_of(template_name ? template_name : "cuda");
    if (ww_formula_name(name).size != name.size || !ww_word_is_any(name, ALL)) {
        return ww_fail(lab->error, WW_ERROR_USAGE,
                       "there is no template '%.60s'. There are cuda, torch, extension, triton and "
                       "cutlass.",
                       name.data);
    }
    if (*path == '\0' || strpbrk(path, WW_LAB_BARRED_CHARACTERS WW_NVCC_SPECIAL_CHARACTERS)) {
        return ww_fail(lab->error, WW_ERROR_USAGE,
                       "a folder needs a name with no quote, backquote, dollar sign, backslash or "
                       "line break, since nvcc hands paths to a shell.");
    }
    const ww_lab_folder folder = {.path = ww_lab_trim_path(lab->arena, path)};
    ww_strings sources = {0};
    for (size_t i = 0; i < WW_COUNT(FILES); i++) {
        const char *file = ww_lab_path(lab->arena, &folder, FILES[i].file);
        if (!ww_word_is_any(name, FILES[i].templates)) {
            continue;
        }
        if (lstat(file, &(struct stat){0}) == 0 && !is_extended(file)) {
            return ww_fail(lab->error, WW_ERROR_USAGE,
                           "%s is there already, and nothing was written. Choose another name.",
                           file);
        }
        WW_PUSH(lab->arena, *written, file);
        WW_PUSH(lab->arena, sources, FILES[i].source);
    }
    for (size_t i = 0; i < sources.count; i++) {
        if (!write_file(lab, sources.items[i], &folder, written->items[i])) {
            return false;
        }
    }
    return ww_lab_open(lab, folder.path) && ww_lab_report(lab);
}
