// Rules on how a warp's global accesses fill their sectors and requests.
#include "advise/rule.h"
#include "advise/source.h"

// A misaligned row costs one sector in four, which no layout change is worth.
static const double MIN_SECTOR_RATIO = 1.5;
// An asynchronous copy is also split by where it lands in shared memory, up to twofold.
static const double MIN_ASYNC_SECTOR_RATIO = 2.1;
static const double MIN_EXTRA_SECTORS = 1.9; // per request
// Below this share of all sectors, the stray accesses are not what the kernel is about.
static const double MIN_EXCESS_SHARE = 0.2;
// Unless they stop the tensor cores for this share of the time.
static const double MIN_GAP_SHARE = 0.05;
// Sorting or renumbering the data brings gathered addresses only somewhat closer together.
static const double GATHER_KEEP = 0.8;
// A thread that makes this many accesses at one place in the code is walking through memory.
static const double WALK_LENGTH = 4;
static const double FRAGMENT_ROWS = 8;

static double sectors_of(const ww_site *site) {
    return site->counts[WW_AT_SECTORS];
}

static double ideal_of(const ww_site *site) {
    return site->counts[WW_AT_IDEAL_SECTORS];
}

static bool is_uncoalesced(const ww_site *site) {
    double min_ratio =
        site->operation == WW_OP_ASYNC_COPY ? MIN_ASYNC_SECTOR_RATIO : MIN_SECTOR_RATIO;
    return ww_site_is_global(site) && ideal_of(site) > 0 &&
           sectors_of(site) >= min_ratio * ideal_of(site) &&
           sectors_of(site) - ideal_of(site) >= MIN_EXTRA_SECTORS * site->executed;
}

static const char *needs_sectors(const ww_subject *subject) {
    bool is_counted = subject->has_instructions
                          ? subject->kernel->launch->code->counted[WW_AT_IDEAL_SECTORS]
                          : ww_sites_count(subject, ww_site_is_global, WW_AT_SECTORS) > 0;
    return is_counted || ww_subject_metric(subject, WW_GLOBAL_SECTORS) == 0
               ? NULL
               : "sector counts (section SourceCounters)";
}

// Returns the sectors that the access will then ask for.
static double coalesce(ww_draft *draft, const ww_site *site, double l1_misses) {
    const ww_subject *subject = draft->subject;
    if (ww_flow_is_indirect(site)) {
        ww_load_reduce(&draft->after, &site->cost, GATHER_KEEP);
        return GATHER_KEEP * sectors_of(site);
    }
    double share = ideal_of(site) / sectors_of(site);
    double lines = fmax(site->executed, ideal_of(site) / WW_SECTORS_PER_LINE);
    bool stores = site->operation == WW_OP_STORE;
    const double *busy_ns = site->cost.busy_ns;
    ww_cost waste = {.queue_ns = site->cost.queue_ns};
    waste.busy_ns[WW_L1] =
        fmax(0, busy_ns[WW_L1] - ww_cost_time(subject, stores ? ideal_of(site) : lines));
    // L1 caught some of the needless sectors of a load, and none of a store.
    waste.busy_ns[WW_L2] =
        busy_ns[WW_L2] - fmin(busy_ns[WW_L2] * (stores ? share : 1),
                              ww_cost_l2_time(subject, ideal_of(site) * (stores ? 1 : l1_misses)));
    ww_load_reduce(&draft->after, &waste, 0);
    return ideal_of(site);
}

// Lanes that span fewer than 32 sectors or lines show their distance.
static double stride_bytes(const ww_site *site) {
    double threads = site->executed * site->lanes;
    if (sectors_of(site) < threads) {
        return WW_SECTOR_BYTES * sectors_of(site) / threads;
    }
    double lines = site->counts[WW_AT_TAG_REQUESTS];
    return lines > 0 ? fmax(WW_SECTOR_BYTES, WW_LINE_BYTES * lines / threads) : NAN;
}

// Whether neighbouring threads share 128-byte lines, as they do in records but not in columns.
static bool has_short_stride(const ww_site *site) {
    static const double shared_lines = 0.6; // per sector
    double lines = site->counts[WW_AT_TAG_REQUESTS];
    return lines > 0 && lines <= shared_lines * sectors_of(site);
}

static bool is_coalesced_access(const ww_site *site) {
    return ww_site_is_global(site) && !is_uncoalesced(site);
}

static bool walks_a_row(const ww_draft *draft, const ww_site *site) {
    const ww_subject *subject = draft->subject;
    const int64_t *grid = subject->kernel->launch->grid, *block = subject->kernel->launch->block;
    bool is_flat = grid[1] * grid[2] == 1 && block[1] * block[2] == 1;
    return is_flat && site->loop &&
           ww_draft_count(draft, WW_AT_EXECUTED) >= WALK_LENGTH * subject->warps;
}

static bool is_transpose(const ww_draft *draft, const ww_site *site) {
    double coalesced = ww_sites_count(draft->subject, is_coalesced_access, WW_AT_SECTORS);
    const ww_launch *launch = draft->subject->kernel->launch;
    return !site->loop && (launch->grid[1] > 1 || launch->block[1] > 1) &&
           2 * coalesced >= ww_draft_count(draft, WW_AT_IDEAL_SECTORS);
}

// In a tensor core's result, four neighbouring lanes share a row and a warp spans eight rows.
static bool stores_fragment(const ww_subject *subject, const ww_site *site) {
    return site->operation == WW_OP_STORE && site->instruction->width_bytes <= 4 &&
           sectors_of(site) <= FRAGMENT_ROWS * site->executed &&
           site->counts[WW_AT_TAG_REQUESTS] > FRAGMENT_ROWS / 2 * site->executed &&
           ww_subject_uses_tensor_cores(subject);
}

static void advise_layout(ww_draft *draft, const ww_site *site, const char *action) {
    const ww_subject *subject = draft->subject;
    const char *variable = ww_source_thread_variable(subject->arena, site->place);
    const char *follows =
        variable ? ww_string_format(subject->arena, "`%s` follows threadIdx.x. ", variable) : "";
    if (!subject->has_instructions) {
        ww_draft_advise(draft, action, "fix",
                        "Make the address step by one element when threadIdx.x does: let it pick "
                        "the column of a row-major array, and split arrays of structs.");
    } else if (ww_flow_is_indirect(site)) {
        ww_draft_advise(draft, "bring the gathered data closer together", NULL,
                        "The addresses come from the data, so no change of thread order "
                        "coalesces them. Sort or renumber the data so that neighbours use nearby "
                        "indices; how much that gains depends on the data.");
    } else if (stores_fragment(subject, site)) {
        ww_draft_advise(draft, "store the results through shared memory", "fragments",
                        "The tensor cores fix which thread holds which result, so no change of "
                        "indices helps. Put the warp's results in shared memory and write whole "
                        "rows from there, 16 bytes a thread or with a bulk copy.");
    } else if (has_short_stride(site)) {
        ww_draft_advise(draft, action,
                        walks_a_row(draft, site) ? "grid-stride" : "struct-of-arrays",
                        "Each thread has a short stretch of its own. If that is a struct, give "
                        "each field an array. If it is "
                        "several elements, let a thread's elements lie a whole block apart, or "
                        "move them with one wide access.");
    } else if (walks_a_row(draft, site) && !site->loop->stores) {
        ww_draft_advise(draft, action, "warp-per-row",
                        "%sEach thread walks a stretch of its own. Give each stretch to a warp, or "
                        "store the array transposed.",
                        follows);
        ww_draft_spread(draft, subject->warps * WW_WARP_LANES, subject->theoretical_warps);
    } else if (walks_a_row(draft, site)) {
        ww_draft_advise(draft, action, "grid-stride",
                        "%sEach thread walks a stretch of its own. Let neighbouring threads take "
                        "neighbouring elements, and step by the number of threads.",
                        follows);
    } else if (is_transpose(draft, site)) {
        ww_draft_advise(draft, action, "transpose",
                        "The other accesses are coalesced, so swapping the axes would only move "
                        "the fault. Pass the data through a shared tile, and read and write rows.");
    } else {
        ww_draft_advise(draft, action, "fix",
                        "%sLet threadIdx.x pick the index that steps by one element (the column "
                        "of a row-major array), and shape the grid to match.",
                        follows);
    }
}

static void describe_stride(ww_draft *draft, const ww_site *site) {
    ww_arena *arena = draft->subject->arena;
    bool stores = site->operation == WW_OP_STORE, loads = site->operation == WW_OP_LOAD;
    const char *verb = stores ? "write" : loads ? "read" : "touch";
    // A warp that spans several rows of its block has two strides at once.
    const int64_t *block = draft->subject->kernel->launch->block;
    bool is_one_row = block[0] % WW_WARP_LANES == 0 || block[1] * block[2] == 1;
    double stride = draft->subject->has_instructions && is_one_row ? stride_bytes(site) : NAN;
    if (stores_fragment(draft->subject, site)) {
        ww_draft_title(draft, "Tensor-core results are written in short pieces of many rows");
    } else if (!(stride >= 2 * site->instruction->width_bytes) || ww_flow_is_indirect(site)) {
        ww_draft_title(draft, "Neighbouring threads %s scattered addresses", verb);
    } else {
        ww_draft_title(draft, "Neighbouring threads %s addresses %s%s apart", verb,
                       ww_bytes_text(arena, round(stride)),
                       stride >= WW_LINE_BYTES ? " or more" : "");
    }
    if (draft->subject->has_instructions) {
        ww_draft_evidence(draft, "sectors_per_request", sectors_of(site) / site->executed,
                          WW_ORIGIN_COUNTER, "Each %s touches %s sectors where %s would do",
                          stores ? "store" : "load",
                          ww_count_text(arena, sectors_of(site) / site->executed),
                          ww_count_text(arena, ideal_of(site) / site->executed));
    }
}

// The warps of an SM's only block all store their results at once, and its tensor cores idle until
// they are through. Blocks that share an SM fill each other's gaps. Returns the share of the time
// that staging the stores frees: a bulk copy takes all the waiting away, and plain stores only that
// for the needless sectors.
static double gap_share(const ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    bool is_alone = subject->theoretical_warps < 2 * subject->warps / subject->blocks;
    if (!is_alone) {
        return 0;
    }
    bool has_bulk_copies = ww_sites_executed(subject, WW_OP_BULK_COPY) > 0;
    double samples = 0, stalled = 0;
    WW_EACH_SITE(site, subject) {
        samples += site->counts[WW_AT_SAMPLES];
    }
    WW_EACH_CULPRIT(site, draft) {
        if (stores_fragment(subject, site)) {
            stalled += site->counts[WW_AT_STALL + WW_STALL_LG_THROTTLE] *
                       (has_bulk_copies ? 1 : 1 - ideal_of(site) / sectors_of(site));
        }
    }
    return samples > 0 ? stalled / samples : 0;
}

static bool find_uncoalesced(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double all = ww_sites_count(subject, ww_site_is_global, WW_AT_SECTORS);
    if (ww_draft_blame(draft, is_uncoalesced) == 0) {
        return false;
    }
    double excess =
        ww_draft_count(draft, WW_AT_SECTORS) - ww_draft_count(draft, WW_AT_IDEAL_SECTORS);
    double gaps = gap_share(draft);
    if (excess < MIN_EXCESS_SHARE * all && gaps < MIN_GAP_SHARE) {
        return false;
    }
    // Where loads overlap, as in a stencil, L1 will catch some of them: between none and all that
    // do not reach DRAM now.
    double l1_misses =
        sqrt(fmin(1, ww_subject_metric(subject, WW_DRAM_BYTES) / WW_SECTOR_BYTES / (all - excess)));
    double useful = all;
    WW_EACH_CULPRIT(site, draft) {
        useful += coalesce(draft, site, l1_misses) - sectors_of(site);
    }
    ww_draft_drop_wasted_dram(draft, useful);
    const ww_site *worst = ww_draft_locate(draft);
    if (gaps > 0) {
        ww_draft_drop_stall(draft, WW_TENSOR, gaps * subject->duration_ns);
    }
    draft->is_evident = !ww_flow_is_indirect(worst);
    draft->is_refinement = !draft->is_evident;
    describe_stride(draft, worst);
    ww_draft_evidence(draft, "global_excess_sectors", excess, subject->counts_origin,
                      "%s of the kernel's global sectors are needless",
                      ww_percent_text(subject->arena, excess / all));
    advise_layout(draft, worst,
                  worst->operation == WW_OP_STORE  ? "coalesce the stores"
                  : worst->operation == WW_OP_LOAD ? "coalesce the loads"
                                                   : "coalesce the global accesses");
    return true;
}

const ww_rule ww_rule_uncoalesced_global = {"uncoalesced-global", needs_sectors, find_uncoalesced};

static const double MIN_NARROW_SHARE = 0.7;
static const double FULL_SECTOR_USE = 0.75;
// Integer instructions beyond this many for each access are the kernel's work, not its indexing.
static const double MAX_OVERHEAD_PER_ACCESS = 8;
// A thread with one access still has to find its place, which takes as much as for this many.
static const double MIN_ACCESSES = 2;
// Wider accesses help a kernel that mostly waits for its accesses.
static const double MIN_MEMORY_WAIT = 0.5;
static const double MIN_WAVES = 2;
// The DRAM utilization that a stream reaches once it is widened: 0.8 to 0.92 on an H200.
static const double WIDE_STREAM = 0.87;

static bool is_narrow(const ww_site *site) {
    double bytes = site->executed * WW_WARP_LANES * site->instruction->width_bytes;
    return ww_site_is_global(site) && site->operation != WW_OP_ASYNC_COPY &&
           site->instruction->width_bytes <= 4 && !is_uncoalesced(site) &&
           ideal_of(site) * WW_SECTOR_BYTES >= FULL_SECTOR_USE * bytes &&
           !ww_flow_is_indirect(site);
}

// One thread then does the work of several, with one set of indices, tests and waits.
static void widen(ww_draft *draft, double factor) {
    const ww_subject *subject = draft->subject;
    double accesses = fmax(ww_draft_count(draft, WW_AT_EXECUTED), MIN_ACCESSES * subject->warps);
    ww_draft_reduce_overhead(draft, MAX_OVERHEAD_PER_ACCESS * accesses, 1 / factor);
    WW_EACH_CULPRIT(site, draft) {
        ww_cost per_request = site->cost;
        per_request.busy_ns[WW_L2] = 0;
        per_request.busy_ns[WW_L1] *= site->instruction->width_bytes < 4;
        ww_load_reduce(&draft->after, &per_request, 1 / factor);
        // Narrow values have to be unpacked from their registers.
        ww_draft_add(draft, WW_OP_INTEGER, site->instruction->width_bytes < 4 ? site->executed : 0);
    }
    draft->after.blocks /= factor;
    // What DRAM seemed to lose was the wait for too few requests.
    ww_draft_cap_stream(draft, subject->utilizations[WW_DRAM] * subject->duration_ns / WIDE_STREAM);
}

static bool find_narrow(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double all = ww_sites_count(subject, ww_site_is_global, WW_AT_IDEAL_SECTORS);
    double requests = ww_draft_blame(draft, is_narrow);
    bool streams =
        all * WW_SECTOR_BYTES <= WW_MAX_STREAMING_RATIO * ww_subject_metric(subject, WW_DRAM_BYTES);
    double waiting = ww_subject_stall_share(subject, WW_STALL_LONG_SCOREBOARD) +
                     ww_subject_stall_share(subject, WW_STALL_LG_THROTTLE) +
                     ww_subject_stall_share(subject, WW_STALL_DRAIN);
    // Where memory is the longer wait, warps at a barrier wait for the block's last load.
    double at_barriers = ww_subject_stall_share(subject, WW_STALL_BARRIER);
    waiting += at_barriers < waiting ? at_barriers : 0;
    bool is_flooded =
        ww_load_launch_time(&subject->load) > MIN_MEMORY_WAIT * subject->duration_ns &&
        ww_sites_executed(subject, WW_OP_BARRIER) == 0;
    if (!streams || requests == 0 || (waiting < MIN_MEMORY_WAIT && !is_flooded) ||
        requests < MIN_NARROW_SHARE * ww_sites_count(subject, ww_site_is_global, WW_AT_EXECUTED)) {
        return false;
    }
    const ww_site *worst = ww_draft_locate(draft);
    // Without a loop, wider threads are fewer threads, which a grid of one wave cannot spare.
    if (!worst->loop && !(ww_subject_metric(subject, WW_WAVES) >= MIN_WAVES)) {
        return false;
    }
    int width = worst->instruction->width_bytes;
    widen(draft, (double)WW_VECTOR_BYTES / width);
    draft->is_refinement = true;
    ww_draft_title(draft, "Each thread moves only %d byte%s at a time", width,
                   width > 1 ? "s" : "");
    ww_draft_evidence(draft, "bytes_per_request", width * WW_WARP_LANES, WW_ORIGIN_COUNTER,
                      "A warp asks for %d bytes per access, where it could ask for %d",
                      width * WW_WARP_LANES, WW_VECTOR_BYTES * WW_WARP_LANES);
    ww_draft_evidence(draft, "dram_utilization", subject->utilizations[WW_DRAM], WW_ORIGIN_COUNTER,
                      "Too few bytes are in flight to take DRAM past %s",
                      ww_percent_text(subject->arena, subject->utilizations[WW_DRAM]));
    ww_draft_advise(draft, "widen the accesses",
                    width == 1   ? "bytes"
                    : width == 2 ? "halves"
                                 : "fix",
                    "Let each thread take several neighbouring elements with one vector access, up "
                    "to 16 bytes. The pointers must be aligned to the vector's size.");
    return true;
}

const ww_rule ww_rule_narrow_access = {"narrow-access", ww_needs_instructions, find_narrow};
