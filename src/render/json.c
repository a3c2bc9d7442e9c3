// An analysis as JSON, in the shape of docs/schema/analyze.schema.json. What is unknown is left
// out: the "*" formats of json_pack skip a NULL.
#include "render/render.h"

#include "model/timeline.h"
#include "render/commentary.h"
#include "render/json_device.h"
#include "render/json_document.h"
#include "render/json_program.h"

#include <math.h>
#include <string.h>

static json_t *positive(double value) {
    return value > 0 ? ww_json_number(value) : NULL;
}

// An estimate has no business showing fifteen digits.
static json_t *estimate(double value) {
    return ww_json_number(round(value * 1000) / 1000);
}

static json_t *dimensions(const int64_t axes[3]) {
    return axes[0] > 0 ? ww_json_axes(axes) : NULL;
}

static json_t *pack_inputs(const ww_profile *profile) {
    json_t *inputs = json_array();
    for (size_t i = 0; i < profile->inputs.count; i++) {
        const ww_input *input = profile->inputs.items[i];
        inputs = ww_json_append(
            inputs,
            json_pack("{ss ss so so*}", "path", input->path, "format", input->format, "warnings",
                      ww_json_strings(input->warnings.items, input->warnings.count), "run",
                      strcmp(input->format, "ncu-rep") != 0 ? ww_json_run(input->run) : NULL));
    }
    return inputs;
}

static json_t *pack_actions(const ww_result *result) {
    json_t *actions = json_array();
    for (size_t i = 0; i < result->actions.count; i++) {
        const ww_action *action = &result->actions.items[i];
        ww_place place = action->finding->place;
        json_t *kernels = json_array();
        for (size_t k = 0; k < action->kernels.count; k++) {
            kernels = ww_json_append(kernels, json_string(action->kernels.items[k]->name));
        }
        actions = ww_json_append(
            actions, json_pack("{ss ss ss* so* so so* so*}", "rule", action->finding->rule, "title",
                               action->title, "file", place.file ? place.file->path : NULL, "line",
                               positive(place.line), "kernels", kernels, "saved_ns",
                               ww_json_number(round(action->saved_ns)), "predicted_saved_ns",
                               positive(round(action->predicted_saved_ns))));
    }
    return actions;
}

static json_t *pack_finding(const ww_finding *finding) {
    json_t *evidence = json_array();
    for (size_t i = 0; i < finding->evidence.count; i++) {
        const ww_evidence *item = &finding->evidence.items[i];
        evidence =
            ww_json_append(evidence, json_pack("{ss so ss ss}", "metric", item->metric, "value",
                                               ww_json_number(item->value), "origin",
                                               ww_origin_name(item->origin), "text", item->text));
    }
    ww_speedup speedup = finding->speedup;
    bool is_estimated = isfinite(speedup.low + speedup.expected + speedup.high);
    return json_pack(
        "{ss ss ss ss* so* ss* ss ss* so so* so* ss*}", "rule", finding->rule, "severity",
        ww_severity_name(finding->severity), "title", finding->title, "file",
        finding->place.file ? finding->place.file->path : NULL, "line",
        positive(finding->place.line), "source", finding->source, "advice", finding->advice,
        "snippet", finding->snippet, "evidence", evidence, "speedup",
        is_estimated ? json_pack("{so so so}", "low", estimate(speedup.low), "expected",
                                 estimate(speedup.expected), "high", estimate(speedup.high))
                     : NULL,
        "speedup_after_earlier", estimate(finding->later_speedup), "next_limiter",
        finding->next_limit.name ? ww_limiter_name(finding->next_limit.limiter) : NULL);
}

static json_t *pack_findings(const ww_kernel *kernel) {
    json_t *findings = json_array();
    for (size_t i = 0; i < kernel->findings.count; i++) {
        findings = ww_json_append(findings, pack_finding(&kernel->findings.items[i]));
    }
    return findings;
}

static json_t *pack_program_findings(const ww_result *result) {
    json_t *findings = json_array();
    for (size_t i = 0; i < result->findings.count; i++) {
        const ww_finding *finding = &result->findings.items[i];
        const ww_run *run = finding->process->input->run;
        json_t *ranks = finding->ranks.count > 0 ? json_array() : NULL;
        for (size_t k = 0; k < finding->ranks.count; k++) {
            ranks = ww_json_append(ranks, json_integer(finding->ranks.items[k]));
        }
        json_t *packed = pack_finding(finding);
        json_object_update_new(packed,
                               json_pack("{ss* ss* sI so*}", "function", finding->function, "run",
                                         run ? run->name : NULL, "pid",
                                         (json_int_t)finding->process->pid, "ranks", ranks));
        findings = ww_json_append(findings, packed);
    }
    return findings;
}

static json_t *pack_programs(const ww_result *result) {
    json_t *programs = result->programs.count > 1 ? json_array() : NULL;
    for (size_t i = 0; programs && i < result->programs.count; i++) {
        const ww_program *program = &result->programs.items[i];
        json_t *packed = ww_json_run(program->run);
        json_object_update_new(packed, json_pack("{sI so* so* so*}", "launches",
                                                 (json_int_t)program->launches, "all_kernels_ns",
                                                 positive(round(program->kernels_ns)), "wall_ns",
                                                 positive(round(program->wall_ns)), "speedup",
                                                 estimate(program->speedup)));
        programs = ww_json_append(programs, packed);
    }
    return programs;
}

static json_t *pack_unchecked(const ww_unchecked *items, size_t count) {
    json_t *rules = json_array();
    for (size_t i = 0; i < count; i++) {
        rules = ww_json_append(
            rules, json_pack("{ss ss}", "rule", items[i].rule, "needs", items[i].needs));
    }
    return rules;
}

static json_t *pack_shapes(const ww_kernel *kernel) {
    json_t *shapes = json_array();
    for (size_t i = 0; i < kernel->shapes.count && kernel->launches > 0; i++) {
        const ww_shape *shape = &kernel->shapes.items[i];
        shapes = ww_json_append(shapes, json_pack("{sI so* so* sI so*}", "launch_id",
                                                  (json_int_t)shape->typical->id, "grid",
                                                  dimensions(shape->typical->grid), "block",
                                                  dimensions(shape->typical->block), "launches",
                                                  (json_int_t)shape->launches, "total_ns",
                                                  ww_json_number(round(shape->total_ns))));
    }
    return shapes;
}

static json_t *pack_metrics(const ww_metrics *metrics) {
    json_t *object = json_object();
    for (int metric = 0; metric < WW_METRIC_COUNT; metric++) {
        if (ww_metrics_has(metrics, (ww_metric)metric) &&
            json_object_set_new(
                object, ww_metric_name((ww_metric)metric),
                json_pack("{so ss}", "value", ww_json_number(metrics->values[metric]), "origin",
                          ww_origin_name((ww_origin)metrics->origins[metric]))) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *pack_kernel(const ww_result *result, const ww_kernel *kernel) {
    const ww_launch *launch = kernel->launch;
    int capability = result->devices.items[kernel->device].facts.compute_capability;
    return json_pack(
        "{ss ss* ss* sI so* so* so* sI so* so* so so* ss sb ss so so so so so* ss*}", "name",
        kernel->name, "mangled", kernel->mangled, "library", kernel->library, "device",
        (json_int_t)kernel->device, "arch",
        capability > 0 ? json_sprintf("sm_%d", capability) : NULL, "launches",
        positive((double)kernel->launches), "total_ns", ww_json_number(round(kernel->total_ns)),
        "launch_id", (json_int_t)launch->id, "grid", dimensions(launch->grid), "block",
        dimensions(launch->block), "shapes", pack_shapes(kernel), "registers",
        ww_json_number(round(ww_metrics_get(&launch->metrics, WW_REGISTERS))), "limiter",
        ww_limiter_name(kernel->limit.limiter), "at_limit", kernel->at_limit, "verdict",
        kernel->verdict, "metrics", pack_metrics(&launch->metrics), "assumptions",
        ww_json_strings(kernel->assumptions.items, kernel->assumptions.count), "findings",
        pack_findings(kernel), "not_checked",
        pack_unchecked(kernel->not_checked.items, kernel->not_checked.count), "operators",
        ww_json_operators(&kernel->operators), "run",
        launch->input->run ? launch->input->run->name : NULL);
}

json_t *ww_json_result(const ww_result *result) {
    json_t *kernels = json_array();
    for (size_t i = 0; i < result->kernels.count; i++) {
        kernels = ww_json_append(kernels, pack_kernel(result, &result->kernels.items[i]));
    }
    json_t *next = result->next_step ? json_pack("{ss ss*}", "text", result->next_step, "command",
                                                 result->next_command)
                                     : NULL;
    return json_pack("{si so so so so so so* so* so* so* so* so*}", "schema", 1, "inputs",
                     pack_inputs(result->profile), "devices", ww_json_devices(result), "actions",
                     pack_actions(result), "kernels", kernels, "findings",
                     pack_program_findings(result), "not_checked",
                     result->not_checked.count > 0
                         ? pack_unchecked(result->not_checked.items, result->not_checked.count)
                         : NULL,
                     "wall_ns", positive(round(result->wall_ns)), "processes",
                     ww_json_processes(result), "programs", pack_programs(result), "next", next,
                     "llm", ww_commentary_json(result->commentary));
}

void ww_render_json(const ww_result *result, ww_render_style style, ww_buffer *out) {
    (void)style;
    ww_json_write(out, ww_json_result(result));
}
