#include "lab/signature.h"

#include <stdlib.h>
#include <string.h>

static const char MISFIT[] = "misfit at ";

static ww_strings parameters_of(ww_arena *arena, const ww_lab_folder *folder,
                                const ww_lab_variant *variant) {
    const ww_lab_problem *problem = &folder->problem;
    ww_strings parameters = {0};
    for (size_t i = 0; i < problem->buffers.count; i++) {
        const ww_lab_buffer *buffer = &problem->buffers.items[i];
        bool is_wide = variant == &folder->reference && buffer->is_written;
        WW_PUSH(arena, parameters,
                ww_string_format(arena, "%s%s *%s", buffer->is_written ? "" : "const ",
                                 is_wide ? "double" : buffer->type->cuda_name, buffer->entry->key));
    }
    for (size_t i = 0; i < problem->size_names.count; i++) {
        WW_PUSH(arena, parameters,
                ww_string_format(arena, "NUMBER %s", problem->size_names.items[i]));
    }
    if (variant->kind != WW_LAB_HOST) {
        WW_PUSH(arena, parameters, "cudaStream_t stream");
    }
    return parameters;
}

const char *ww_lab_declaration(ww_arena *arena, const ww_lab_folder *folder,
                               const ww_lab_variant *variant) {
    ww_strings parameters = parameters_of(arena, folder, variant);
    ww_buffer text = {.arena = arena};
    ww_buffer_printf(&text, "void %s(", variant == &folder->reference ? "reference" : "run");
    for (size_t i = 0; i < parameters.count; i++) {
        ww_buffer_printf(&text, "%s%s", parameters.items[i], i + 1 < parameters.count ? ", " : ")");
    }
    return text.data;
}

// The last two are for the stream, and for a parameter beyond that.
void ww_lab_write_assertions(const ww_lab_folder *folder, ww_buffer *unit) {
    for (size_t i = 0; i < folder->problem.buffers.count + folder->problem.size_names.count + 2;
         i++) {
        ww_buffer_printf(unit, "static_assert(ww_lab::MISFIT != %zu, \"%s%zu\");\n", i, MISFIT, i);
    }
}

// Or SIZE_MAX. A compiler also quotes the lines of assertions that it could not work out.
static size_t find_misfit(ww_arena *arena, const char *log) {
    for (ww_slice rest = ww_slice_of(log), line; ww_slice_split(&rest, '\n', &line);) {
        const char *mark = strstr(ww_string_from(arena, line), MISFIT);
        if (mark && ww_slice_find(line, " failed")) {
            return strtoul(mark + strlen(MISFIT), NULL, 10);
        }
    }
    return SIZE_MAX;
}

const char *ww_lab_signature_fault(ww_arena *arena, const ww_lab_folder *folder,
                                   const ww_lab_variant *variant, const char *log) {
    ww_strings parameters = parameters_of(arena, folder, variant);
    size_t misfit = find_misfit(arena, log);
    ww_buffer text = {.arena = arena};
    if (misfit < parameters.count) {
        ww_buffer_printf(&text, "its parameter %zu is not `%s`; ", misfit + 1,
                         parameters.items[misfit]);
    } else if (misfit != SIZE_MAX) {
        ww_buffer_printf(&text, "it has too many parameters; ");
    }
    ww_buffer_printf(&text, "cases.ini asks it to define %s",
                     ww_lab_declaration(arena, folder, variant));
    if (folder->problem.size_names.count > 0) {
        ww_buffer_printf(&text, ", where a NUMBER is any type that holds the size, such as int");
    }
    return text.data;
}
