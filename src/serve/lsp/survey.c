#include "serve/lsp/survey.h"

#include "render/json_document.h"
#include "serve/rpc.h"

#include <math.h>

const ww_kernel *ww_inspected_shown(const ww_inspected_kernel *kernel) {
    return kernel->compiled && (kernel->is_outdated || !kernel->measured) ? kernel->compiled
                                                                          : kernel->measured;
}

size_t ww_survey_name_line(const ww_inspection *in, const ww_inspected_kernel *kernel) {
    return ww_text_line_at(&in->lines, (size_t)(kernel->name.data - in->lines.text.data));
}

// Without the advice to pass flags, which an editor does not have.
static void append_assumption(ww_buffer *text, const char *assumption) {
    static const char *const cuts[] = {", unless a flag", ". Give "};
    ww_slice kept = ww_slice_of(assumption);
    if (ww_slice_starts_with(kept, "The GPU is assumed")) {
        kept = ww_slice_of("The setting `gpu` names yours");
    }
    for (size_t i = 0; i < WW_COUNT(cuts); i++) {
        const char *cut = ww_slice_find(kept, cuts[i]);
        kept.size = cut ? (size_t)(cut - kept.data) : kept.size;
    }
    ww_buffer_printf(text, " %.*s%s", (int)kept.size, kept.data,
                     ww_slice_ends_with(kept, ".") ? "" : ".");
}

const char *ww_survey_basis(const ww_inspection *in, const ww_inspected_kernel *kernel,
                            const ww_kernel *shown) {
    bool has_run = shown == kernel->measured;
    const ww_device *gpu =
        &(has_run ? in->measured : in->compiled)->devices.items[shown->device].facts;
    const char *name =
        gpu->name ? gpu->name : ww_string_format(in->arena, "sm_%d", gpu->compute_capability);
    ww_buffer text = {.arena = in->arena};
    if (has_run) {
        ww_buffer_printf(&text, "From the run %s, on %s.", in->request.run.name, name);
    } else {
        ww_buffer_printf(&text, "Predicted from the source, for %s.", name);
    }
    if (kernel->has_changed_source && has_run) {
        ww_buffer_printf(&text, " The source has changed since%s.",
                         kernel->is_outdated ? "" : ", but this kernel's machine code has not");
    } else if (kernel->is_outdated) {
        ww_buffer_printf(&text, " The source has changed since the run %s.", in->request.run.name);
    }
    for (size_t i = 0; i < shown->assumptions.count; i++) {
        append_assumption(&text, shown->assumptions.items[i]);
    }
    return text.data;
}

static json_t *texts_of(ww_arena *arena, ww_strings texts) {
    json_t *list = json_array();
    for (size_t i = 0; i < texts.count; i++) {
        json_array_append_new(list, ww_rpc_text(arena, ww_slice_of(texts.items[i])));
    }
    return list;
}

static json_t *kernel_facts(const ww_inspection *in) {
    json_t *kernels = json_object();
    for (size_t i = 0; i < in->kernels.count; i++) {
        const ww_inspected_kernel *kernel = &in->kernels.items[i];
        const ww_kernel *shown = ww_inspected_shown(kernel);
        const ww_result *result = shown == kernel->measured ? in->measured : in->compiled;
        static const int64_t unknown[3];
        const ww_launch *launch = shown->launch;
        json_object_set_new(
            kernels, shown->name,
            json_pack(
                "{so so si si}", "grid",
                ww_json_axes(shown->model && shown->model->has_assumed_grid ? unknown
                                                                            : launch->grid),
                "block",
                ww_json_axes(shown->model && shown->model->has_assumed_block ? unknown
                                                                             : launch->block),
                "sm_count", result->devices.items[shown->device].facts.sm_count, "registers",
                (int)fmin(fmax(ww_metrics_get(&launch->metrics, WW_REGISTERS), 0), INT16_MAX)));
    }
    return kernels;
}

json_t *ww_survey_make(ww_arena *arena, const ww_inspection_request *request) {
    ww_inspection *in = ww_inspect(arena, request);
    json_t *diagnostics = ww_survey_diagnostics(in);
    ww_survey_add_failure(in, diagnostics);
    ww_strings files = {0};
    for (size_t i = 0; in->tree && i < in->tree->files.count; i++) {
        WW_PUSH(arena, files, in->tree->files.items[i].path);
    }
    return json_pack("{so so so so so so so so so}", "diagnostics", diagnostics, "lenses",
                     ww_survey_lenses(in), "hovers", ww_survey_hovers(in), "kernels",
                     kernel_facts(in), "units", texts_of(arena, in->units), "flags",
                     texts_of(arena, in->flags), "files", texts_of(arena, files), "notices",
                     texts_of(arena, in->notices), "log", texts_of(arena, in->log));
}
