#include "job/gpus.h"

#include "collect/measure.h"
#include "collect/turn.h"
#include "job/devices.h"
#include "model/ceilings_store.h"

#include <string.h>

static void warn(ww_arena *arena, ww_gpu_report *report, const char *warning) {
    for (size_t i = 0; warning && i < report->warnings.count; i++) {
        if (strcmp(report->warnings.items[i], warning) == 0) {
            return;
        }
    }
    if (warning) {
        WW_PUSH(arena, report->warnings, warning);
    }
}

static bool report_listed(ww_arena *arena, const char *name, ww_gpu_report *report,
                          ww_error *error) {
    const ww_gpu *product = ww_gpu_find(arena, name, error);
    if (!product) {
        return false;
    }
    ww_reported_gpu gpu = {0};
    warn(arena, report, ww_device_complete(arena, &gpu.device, product));
    WW_PUSH(arena, report->gpus, gpu);
    return true;
}

// A card with other SMs than the table's is another model under the same name.
static const ww_gpu *find_product(ww_arena *arena, const ww_device *facts) {
    ww_error unlisted;
    const ww_gpu *product = ww_gpu_find(arena, facts->name, &unlisted);
    bool is_same = product && product->sm_count == facts->sm_count &&
                   product->architecture->compute_capability == facts->compute_capability;
    return is_same ? product : NULL;
}

static bool is_named(ww_arena *arena, const ww_device *facts, const char *name) {
    ww_error unlisted;
    const ww_gpu *named = ww_gpu_find(arena, name, &unlisted);
    const ww_gpu *product = ww_gpu_find(arena, facts->name, &unlisted);
    return strcasecmp(facts->name, name) == 0 ||
           (named && product && strcmp(named->name, product->name) == 0);
}

static bool is_wanted(ww_arena *arena, const ww_gpu_request *request, const ww_device *facts) {
    return (request->index < 0 || request->index == facts->index) &&
           (!request->name || is_named(arena, facts, request->name));
}

static bool fail_absent(ww_arena *arena, const ww_gpu_request *request, const ww_machine *machine,
                        ww_error *error) {
    ww_buffer text = {.arena = arena};
    ww_buffer_printf(&text, "this machine has no GPU");
    if (request->index >= 0) {
        ww_buffer_printf(&text, " %d", request->index);
    }
    if (request->name) {
        ww_buffer_printf(&text, " called '%.100s'", request->name);
    }
    for (size_t i = 0; i < machine->devices.count; i++) {
        ww_buffer_printf(&text, "%s %zu (%s)", i == 0 ? ". It has" : ",", i,
                         machine->devices.items[i].facts.name);
    }
    return ww_fail(error, WW_ERROR_MISSING, "%s.", text.data);
}

// A measurement of a busy GPU would make every later kernel look good.
static bool check_no_worse(ww_arena *arena, const ww_ceilings *ceilings, ww_error *error) {
    const char *unusable;
    const ww_ceilings *kept =
        ceilings->is_slowed ? ww_ceilings_load(arena, ceilings->name, &unusable) : NULL;
    return !kept || kept->is_slowed || kept->sm_count != ceilings->sm_count ||
           ww_fail(error, WW_ERROR_LIMIT,
                   "%s has some from when the GPU ran at full speed. To replace them, delete "
                   "their entry first.",
                   ww_ceilings_store_path(arena));
}

// The figures are worth showing even where they cannot be kept.
static void store(ww_arena *arena, const ww_ceilings *ceilings, ww_gpu_report *report) {
    const char *warning = NULL;
    ww_error error;
    if (check_no_worse(arena, ceilings, &error) &&
        ww_ceilings_save(arena, ceilings, &warning, &error)) {
        report->stored_in = ww_string_from(arena, ww_slice_of(ww_ceilings_store_path(arena)));
    } else {
        warn(arena, report,
             ww_string_format(arena, "the ceilings were not kept: %s", error.message));
    }
    warn(arena, report, warning);
}

static void add_present(ww_arena *arena, const ww_driver_device *device,
                        const ww_ceilings *measured, ww_gpu_report *report) {
    const ww_device *facts = &device->facts;
    ww_reported_gpu gpu = {
        .device = {.facts = *facts, .ceilings = measured},
        .is_present = true,
        .memory_bytes = device->memory_bytes,
        .uuid = device->uuid,
    };
    warn(arena, report, ww_device_complete(arena, &gpu.device, find_product(arena, facts)));
    if (!gpu.device.product) {
        gpu.derived = ww_gpu_derive(arena, facts->name, facts->compute_capability, facts->sm_count,
                                    facts->clock_hz);
    }
    WW_PUSH(arena, report->gpus, gpu);
}

static const ww_ceilings *measure(ww_arena *arena, const ww_gpu_request *request,
                                  const ww_machine *machine, const ww_driver_device *device,
                                  ww_error *error) {
    if (request->on_measure) {
        request->on_measure(&device->facts);
    }
    int turn = ww_turn_take_telling(device->uuid, request->on_wait);
    const ww_ceilings *measured = ww_measure_ceilings(arena, machine, device, error);
    ww_turn_end(turn);
    return measured;
}

// One GPU that cannot be used, such as one in exclusive mode, does not cost the others' figures.
static bool report_present(ww_arena *arena, const ww_gpu_request *request,
                           const ww_machine *machine, ww_gpu_report *report, ww_error *error) {
    size_t failures = 0;
    for (size_t i = 0; i < machine->devices.count; i++) {
        const ww_driver_device *device = &machine->devices.items[i];
        if (!is_wanted(arena, request, &device->facts)) {
            continue;
        }
        const ww_ceilings *measured =
            request->measures ? measure(arena, request, machine, device, error) : NULL;
        if (measured) {
            store(arena, measured, report);
        } else if (request->measures) {
            failures++;
            warn(arena, report,
                 ww_string_format(arena, "GPU %zu was not measured: %s", i, error->message));
        }
        add_present(arena, device, measured, report);
    }
    return report->gpus.count == 0 ? fail_absent(arena, request, machine, error)
                                   : failures < report->gpus.count;
}

bool ww_gpus_report(ww_arena *arena, const ww_gpu_request *request, ww_gpu_report *report,
                    ww_error *error) {
    bool needs_gpu = request->measures || request->index >= 0;
    if (request->name && !needs_gpu) {
        return report_listed(arena, request->name, report, error);
    }
    ww_machine machine;
    ww_error cause;
    if (!ww_machine_open(arena, &machine, &cause)) {
        return ww_fail(error, cause.code, "%s%s", cause.message,
                       needs_gpu ? "" : " A name needs no GPU: `warpwise gpu h100`.");
    }
    report->cuda_version = machine.cuda_version;
    return report_present(arena, request, &machine, report, error);
}
