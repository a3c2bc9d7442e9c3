// Data that comes from DRAM a second time, because the kernel passes over it again.
#include "advise/passes.h"
#include "advise/rule.h"

// Half of an SM's registers: 32 floats for each of 1024 threads.
static const double REGISTER_BYTES = 128 * 1024;
// A warp holds this much with 96 registers a thread.
static const double WARP_REGISTER_BYTES = 12 * 1024;

static bool is_repeat(const ww_site *site) {
    return site->repeated_share > 0;
}

// A pass that writes nothing may be done along with the first.
static bool is_second_read(const ww_site *site) {
    return is_repeat(site) && site->pass == 1 && site->loop && !site->loop->stores;
}

// Returns the share of the repeated bytes that the culprits have.
static double drop_culprits(ww_draft *draft) {
    const ww_passes *passes = &draft->subject->passes;
    double bytes = 0;
    WW_EACH_CULPRIT(site, draft) {
        ww_load_reduce(&draft->after, &site->cost, 1 - site->repeated_share);
        bytes += site->repeated_share * site->counts[WW_AT_SECTORS] * WW_SECTOR_BYTES;
    }
    return bytes / (passes->loaded_bytes + passes->stored_bytes);
}

static void advise_holding(ww_draft *draft, double stretch_bytes) {
    static const char action[] = "keep the data on the chip between passes";
    const ww_subject *subject = draft->subject;
    const char *size = ww_bytes_text(subject->arena, stretch_bytes);
    if (!subject->passes.is_by_block && stretch_bytes <= WARP_REGISTER_BYTES) {
        ww_draft_advise(draft, action, "fix",
                        "Load a warp's %s into an array of registers once, and work from there. "
                        "Its size must be a constant, and its loops unrolled.",
                        size);
        return;
    }
    bool fits_registers = stretch_bytes <= REGISTER_BYTES;
    bool fits_shared = stretch_bytes <= subject->architecture->max_shared_bytes_per_block;
    ww_draft_add(draft, WW_OP_LOAD, fits_registers ? 0 : ww_draft_count(draft, WW_AT_EXECUTED));
    ww_draft_advise(draft, action, fits_registers ? "fix" : "shared",
                    "%sLet a block of up to 1024 threads load the %s once, into %s, and work from "
                    "there.",
                    subject->passes.is_by_block ? "" : "Give each warp's work to a whole block. ",
                    size,
                    !fits_shared     ? "its registers"
                    : fits_registers ? "its registers or shared memory"
                                     : "shared memory");
}

static bool find_repeated_pass(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    const ww_passes *passes = &subject->passes;
    double share = ww_passes_dram_share(subject);
    double stretch_bytes =
        passes->block_bytes * (passes->is_by_block ? 1 : subject->blocks / subject->warps);
    bool fits =
        stretch_bytes <= fmax(REGISTER_BYTES, subject->architecture->max_shared_bytes_per_block);
    if (!(share >= WW_MIN_REPEATED_SHARE) || (!fits && passes->count < 3) ||
        ww_draft_blame(draft, fits ? is_repeat : is_second_read) == 0) {
        return false;
    }
    double dropped = share * drop_culprits(draft);
    ww_draft_cap_stream(draft, (1 - dropped) * subject->load.cost.busy_ns[WW_DRAM]);
    ww_draft_locate(draft);
    ww_draft_title(
        draft, "The kernel passes over the same data %s, from DRAM each time",
        passes->count == 2 ? "twice" : ww_string_format(subject->arena, "%d times", passes->count));
    ww_draft_evidence(
        draft, "repeated_dram_bytes", ww_passes_dram_bytes(subject), WW_ORIGIN_COUNTER,
        "Each %s comes back to %s that the caches have lost by then, which makes %s "
        "of the DRAM traffic",
        passes->is_by_block ? "block" : "warp", ww_bytes_text(subject->arena, stretch_bytes),
        ww_percent_text(subject->arena, share));
    if (fits) {
        advise_holding(draft, stretch_bytes);
    } else {
        ww_draft_advise(draft, "merge two passes", "merge",
                        "That is too much for an SM to hold. If the first two passes only gather "
                        "statistics, make them one: a sum can be rescaled whenever the maximum "
                        "grows, and a mean and a variance can be updated together.");
    }
    return true;
}

const ww_rule ww_rule_repeated_pass = {"repeated-pass", ww_needs_machine_code, find_repeated_pass};
