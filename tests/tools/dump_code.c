// Prints what the binary layer makes of its input, one JSON object a line, for the tests that hold
// it against ncu and nvdisasm.
//
//   dump_code report FILE           each instruction of each launch, with its counts
//   dump_code lines CUBIN NAME...   the line table of each function
//   dump_code sass ARCHITECTURE     "ADDRESS LOW HIGH TEXT" on standard input, decoded and parsed
#include "base/file.h"
#include "binary/cubin.h"
#include "binary/sass.h"
#include "read/reader.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print(json_t *object) {
    (void)json_dumpf(object, stdout, JSON_COMPACT);
    (void)putchar('\n');
    json_decref(object);
}

static json_t *pack_place(ww_place place) {
    return place.file ? json_pack("[si]", place.file->path, place.line) : json_null();
}

static json_t *pack_operands(const ww_instruction *at) {
    return json_pack("{si si si si si sI si s[iii] sb sb sI}", "operation", at->operation, "space",
                     at->space, "function", at->function, "width", at->width_bytes, "offset",
                     at->offset, "immediate", (json_int_t)at->immediate, "destination",
                     at->destination, "sources", at->sources[0], at->sources[1], at->sources[2],
                     "uniform", at->reads_uniform, "predicated", at->is_predicated, "target",
                     (json_int_t)at->target);
}

static json_t *pack_term(ww_operand term) {
    return json_pack("[ibI]", term.kind, term.is_negated, (json_int_t)term.value);
}

// What only the decoder gives.
static json_t *pack_machine_fields(const ww_instruction *at) {
    const ww_arithmetic *sum = &at->arithmetic;
    return json_pack("{si s[ooo] so si si sb}", "kind", sum->kind, "terms",
                     pack_term(sum->terms[0]), pack_term(sum->terms[1]), pack_term(sum->terms[2]),
                     "result", pack_term(sum->result), "words", sum->words, "kept",
                     at->kept_sources, "always_jumps", at->always_jumps);
}

static void dump_launch(const ww_launch *launch) {
    const ww_code *code = launch->code;
    for (size_t i = 0; code && i < code->instructions.count; i++) {
        const ww_instruction *at = &code->instructions.items[i];
        json_t *counts = json_array();
        for (int counter = 0; counter < WW_AT_COUNT; counter++) {
            json_array_append_new(counts, code->counted[counter] ? json_real(at->counts[counter])
                                                                 : json_null());
        }
        ww_slice text = ww_place_text(at->place);
        print(json_pack("{sI sI so ss# si so}", "launch", (json_int_t)launch->id, "address",
                        (json_int_t)at->address, "place", pack_place(at->place), "source",
                        text.data ? text.data : "", (int)text.size, "operation", at->operation,
                        "counts", counts));
    }
}

static bool dump_report(ww_arena *arena, const char *path, ww_error *error) {
    ww_profile profile = {.arena = arena};
    if (!ww_read_file(&profile, path, error)) {
        return false;
    }
    for (size_t i = 0; i < profile.launches.count; i++) {
        ww_launch *launch = profile.launches.items[i];
        if (launch->load_code) {
            launch->load_code(arena, launch);
        }
        dump_launch(launch);
    }
    return true;
}

static bool dump_lines(ww_arena *arena, const char *path, char **names, ww_error *error) {
    ww_source_files files = {.arena = arena};
    ww_slice bytes;
    if (!ww_file_read(arena, path, &bytes, error)) {
        return false;
    }
    ww_cubin *cubin = ww_cubin_open(arena, bytes, &files);
    for (; *names; names++) {
        ww_function function;
        if (!cubin || !ww_cubin_function(cubin, ww_slice_of(*names), &function)) {
            return ww_fail(error, WW_ERROR_NO_MATCH, "%s: no function %s", path, *names);
        }
        json_t *rows = json_array();
        for (size_t i = 0; i < function.lines.count; i++) {
            ww_line_row row = function.lines.items[i];
            json_array_append_new(rows,
                                  json_pack("[Io]", (json_int_t)row.offset, pack_place(row.place)));
        }
        print(json_pack("{ss si si sb so}", "name", *names, "architecture",
                        ww_cubin_architecture(cubin), "compiled_for", function.build.compiled_for,
                        "is_debug", function.build.is_debug, "rows", rows));
    }
    return true;
}

static bool dump_sass(int architecture) {
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        ww_instruction decoded = {.address = strtoull(rest, &rest, 16)}, parsed = decoded;
        uint64_t words[2];
        words[0] = strtoull(rest, &rest, 16);
        words[1] = strtoull(rest, &rest, 16);
        ww_sass_decode((ww_slice){(const char *)words, sizeof words}, architecture, &decoded);
        ww_sass_parse(ww_slice_of(rest), &parsed);
        print(json_pack("[ooo]", pack_operands(&decoded), pack_operands(&parsed),
                        pack_machine_fields(&decoded)));
    }
    return true;
}

int main(int count, char **arguments) {
    ww_arena *arena = ww_arena_create();
    ww_error error = {.message =
                          "usage: dump_code report FILE | lines CUBIN NAME... | sass NUMBER"};
    const char *mode = arena && count >= 3 ? arguments[1] : "";
    bool done = false;
    if (strcmp(mode, "report") == 0) {
        done = dump_report(arena, arguments[2], &error);
    } else if (strcmp(mode, "lines") == 0) {
        done = dump_lines(arena, arguments[2], arguments + 3, &error);
    } else if (strcmp(mode, "sass") == 0) {
        done = dump_sass((int)strtol(arguments[2], NULL, 10));
    }
    if (!done) {
        (void)fprintf(stderr, "%s\n", error.message);
    }
    ww_arena_destroy(arena);
    return done ? 0 : 2;
}
