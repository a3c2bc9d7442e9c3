#include "lab/lab.h"

#include "collect/turn.h"
#include "job/gpus.h"

// What `analyze` assumes too.
static const int DEFAULT_ARCHITECTURE = 90;
// From here on, each architecture has a target with instructions of its own, such as sm_90a.
static const int FIRST_SPECIFIC_ARCHITECTURE = 90;

void ww_lab_warn(ww_lab *lab, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *warning = ww_string_vformat(lab->arena, format, arguments);
    va_end(arguments);
    ww_string_make_printable(warning);
    WW_PUSH(lab->arena, lab->warnings, warning);
}

void ww_lab_tell(ww_lab *lab, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = ww_string_vformat(lab->arena, format, arguments);
    va_end(arguments);
    ww_string_make_printable(line);
    lab->options.progress(line);
}

bool ww_lab_find_gpu(ww_lab *lab) {
    ww_gpu_report *report = WW_NEW(lab->arena, ww_gpu_report);
    ww_error absence;
    int architecture = DEFAULT_ARCHITECTURE;
    if (ww_gpus_report(lab->arena, &(ww_gpu_request){.index = 0}, report, &absence)) {
        lab->gpu = &report->gpus.items[0];
        lab->driver_version = report->cuda_version;
        architecture = lab->gpu->device.facts.compute_capability;
    } else {
        lab->absence = ww_string_format(lab->arena, "%s", absence.message);
    }
    if (lab->options.gpu) {
        const ww_gpu *named = ww_gpu_find(lab->arena, lab->options.gpu, lab->error);
        if (!named) {
            return false;
        }
        architecture = named->architecture->compute_capability;
    }
    const ww_compile_options *given = &lab->options.compile;
    lab->architecture = given->target ? given->architecture : architecture;
    lab->target = given->target
                      ? given->target
                      : ww_string_format(lab->arena, "sm_%d%s", architecture,
                                         architecture >= FIRST_SPECIFIC_ARCHITECTURE ? "a" : "");
    return true;
}

bool ww_lab_capture_in_turn(ww_lab *lab, ww_child child, ww_slice *output, ww_ending *ending) {
    int turn = ww_turn_take_telling(lab->gpu->uuid, lab->options.progress);
    bool has_run = ww_child_capture(lab->arena, child, output, ending, lab->error);
    ww_turn_end(turn);
    return has_run;
}

const char *ww_lab_verdict_name(ww_lab_verdict verdict) {
    static const char *const names[] = {"not-run", "unsupported", "passed", "wrong", "failed"};
    return names[verdict];
}

const ww_lab_outcome *ww_lab_gravest(const ww_lab_folder *folder, const ww_lab_variant *variant,
                                     const ww_lab_case **where) {
    const ww_lab_outcome *gravest = &variant->overall;
    *where = NULL;
    for (size_t i = 0; i < folder->problem.cases.count; i++) {
        if (variant->outcomes[i].verdict > gravest->verdict) {
            gravest = &variant->outcomes[i];
            *where = &folder->problem.cases.items[i];
        }
    }
    return gravest;
}
