// What a rule is, and what it writes its finding with.
#ifndef WW_ADVISE_RULE_H
#define WW_ADVISE_RULE_H

#include "advise/cost.h"
#include "advise/flow.h"
#include "base/quantity.h"

#include <math.h>

// How far off the time after a fix may be, by how much the fix rewrites. With these, the ranges in
// faults/ hold about four real speedups in five.
#define WW_DOUBT_SMALL_EDIT 1.35
#define WW_DOUBT_REWRITE 1.65

// A kernel streams if it asks for at most this many bytes per byte of DRAM traffic. More, and its
// accesses overlap, so that they cannot simply be merged.
#define WW_MAX_STREAMING_RATIO 2.2
// Of a reduction across one warp.
#define WW_SHUFFLE_STEPS 5.0

// A finding in the making. It starts with the subject's own load as `after`.
typedef struct {
    ww_subject *subject;
    ww_finding finding;
    ww_load after;
    double doubt;
    // The fault is there whatever it costs, so it is reported even where it gains nothing.
    bool is_evident;
    // Nothing is wrong, but more is to be had. Such a gain must last when the faults are mended,
    // or it is only one of their symptoms.
    bool is_refinement;
    // Its culprits may have a second fault of their own, so it leaves them to later rules too.
    bool shares_culprits;
    // How much it costs is up to the data, which the model does not see.
    bool has_unknown_gain;
    WW_LIST(ww_site *) culprits;
    bool *is_culprit; // by site; NULL until there is one
} ww_draft;

typedef struct {
    const char *id;
    // What the input lacks for the rule to run, or NULL.
    const char *(*needs)(const ww_subject *subject);
    // Returns whether there is something to report.
    bool (*find)(ww_draft *draft);
} ww_rule;

#define RULE(name) extern const ww_rule ww_rule_##name;
#include "advise/rules.def"
#undef RULE

// The usual needs.
const char *ww_needs_instructions(const ww_subject *subject);
const char *ww_needs_launch(const ww_subject *subject);
const char *ww_needs_machine_code(const ww_subject *subject); // and both of the others

// Makes a culprit of every site that passes `test` and that no earlier finding has claimed.
// Returns how often they are executed.
double ww_draft_blame(ww_draft *draft, bool (*test)(const ww_site *));
void ww_draft_blame_site(ww_draft *draft, ww_site *site);
// The sum of a counter over the culprits.
double ww_draft_count(const ww_draft *draft, ww_counter counter);
// Points the finding at the line whose culprits cost most, and returns the costliest of them. There
// must be a culprit.
const ww_site *ww_draft_locate(ww_draft *draft);

// Takes all but `keep` of each culprit's cost off the load.
void ww_draft_reduce(ww_draft *draft, double keep);
// The same for up to `executed` instructions that neither touch memory nor compute on data:
// indices, tests and branches.
void ww_draft_reduce_overhead(ww_draft *draft, double executed, double keep);
// The same for the whole launch, whose DRAM traffic stays.
void ww_draft_reduce_launch(ww_draft *draft, double keep);
// The same for the time that warps wait on one site, whose work stays.
void ww_draft_reduce_waiting(ww_draft *draft, const ww_site *site, double keep);
// Takes off a time in which a resource stands still and nothing else makes up for it. The resource
// still needs as long as it was counted to be busy. A draft that already gains more stays as it is.
void ww_draft_drop_stall(ww_draft *draft, ww_resource resource, double stall_ns);
// Adds what the fix executes in their place, counted once per warp.
void ww_draft_add(ww_draft *draft, ww_operation operation, double executed);
// Blames and takes off the load an operation of `size` instructions that `anchor` is part of. The
// compiler interleaves them with their neighbours', so they cannot be listed: the nearest sites of
// the same loop that pass `may_belong` stand in. Returns how often they are executed.
double ww_draft_remove_around(ww_draft *draft, const ww_site *anchor, double size,
                              bool (*may_belong)(const ww_site *));
// Caps DRAM traffic at what the kernel's global accesses ask for.
void ww_draft_drop_wasted_dram(ww_draft *draft, double useful_sectors);
// Leaves DRAM busy for at most this long, and L2 too where it only passes DRAM's traffic on.
void ww_draft_cap_stream(ww_draft *draft, double dram_ns);
// Lets so many warps in all run at once, as far as `warps_per_sm` allows.
void ww_draft_spread(ww_draft *draft, double warps, double warps_per_sm);

#define WW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
void ww_draft_title(ww_draft *draft, const char *format, ...) WW_PRINTF(2);
void ww_draft_evidence(ww_draft *draft, const char *metric, double value, ww_origin origin,
                       const char *format, ...) WW_PRINTF(5);
// `action` is the fix in a few words; `snippet` names a code block of the rule's guide page.
void ww_draft_advise(ww_draft *draft, const char *action, const char *snippet, const char *format,
                     ...) WW_PRINTF(4);

// Sums over all of a subject's sites that pass `test`.
double ww_sites_count(const ww_subject *subject, bool (*test)(const ww_site *), ww_counter counter);
double ww_sites_executed(const ww_subject *subject, ww_operation operation);

#define WW_EACH_CULPRIT(site, draft)                                                               \
    for (ww_site **at_ = (draft)->culprits.items, *(site);                                         \
         at_ && at_ < (draft)->culprits.items + (draft)->culprits.count && ((site) = *at_); at_++)

#endif
