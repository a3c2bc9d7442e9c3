// Rules on data that is fetched again and again.
#include "advise/rule.h"

#include "base/map.h"

// An access that one thread repeats fewer times than this may be the two arms of a branch.
static const double MIN_REPEATS = 3;
// Below this share of the kernel's global accesses, the repeats are not worth a word.
static const double MIN_REDUNDANT_SHARE = 0.15;
// With the stores gone from a loop, the compiler unrolls it and waits for this many loads at once.
static const double LOADS_PER_UNROLLED_WAIT = 4;

typedef struct {
    const ww_site *base; // what computed the address register
    int32_t offset;
    int32_t operation;
} address_key;

static ww_slice key_of(const ww_site *site, address_key *key) {
    *key = (address_key){site->producers[0], site->instruction->offset, (int32_t)site->operation};
    return (ww_slice){(const char *)key, sizeof *key};
}

static bool is_plain_access(const ww_site *site) {
    return ww_site_is_global(site) && site->operation != WW_OP_ASYNC_COPY && site->producers[0] &&
           !site->instruction->reads_uniform;
}

// How often each address occurs in the code, which is what a loop looks like once it is unrolled.
static ww_map count_addresses(const ww_subject *subject) {
    ww_map counts = {.arena = subject->arena};
    address_key key;
    WW_EACH_SITE(site, subject) {
        if (is_plain_access(site)) {
            double *executed = ww_map_get(&counts, key_of(site, &key));
            executed = executed ? executed : WW_NEW(subject->arena, double);
            *executed += site->executed;
            ww_map_put(&counts, key_of(site, &key), executed);
        }
    }
    return counts;
}

// A loop that only loads one address is waiting for another thread to write it.
static bool repeats_in_loop(const ww_subject *subject, const ww_site *site) {
    if (!site->loop || !site->loop->stores || !ww_flow_has_fixed_address(subject, site)) {
        return false;
    }
    const ww_site *entry = &subject->sites.items[site->loop->first - (site->loop->first > 0)];
    return site->executed >= MIN_REPEATS * fmin(entry->executed, subject->warps);
}

static void blame_repeats(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    ww_map counts = count_addresses(subject);
    address_key key;
    WW_EACH_SITE(site, subject) {
        if (!ww_site_is_global(site) || site->is_claimed) {
            continue;
        }
        const double *same = is_plain_access(site) ? ww_map_get(&counts, key_of(site, &key)) : NULL;
        bool is_unrolled = same && *same >= MIN_REPEATS * site->executed &&
                           site->producers[0]->executed <= site->executed * MIN_REPEATS;
        if (is_unrolled || repeats_in_loop(subject, site)) {
            ww_draft_blame_site(draft, site);
        }
    }
}

static bool find_redundant(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    blame_repeats(draft);
    double repeats = ww_draft_count(draft, WW_AT_EXECUTED);
    double all = ww_sites_count(subject, ww_site_is_global, WW_AT_EXECUTED);
    if (repeats == 0 || repeats < MIN_REDUNDANT_SHARE * all) {
        return false;
    }
    double stores = 0;
    WW_EACH_CULPRIT(site, draft) {
        stores += site->operation == WW_OP_STORE ? site->executed : 0;
        site->is_claimed = true;
    }
    ww_draft_reduce(draft, fmin(1, 2 * subject->warps / repeats));
    WW_EACH_SITE(site, subject) {
        if (ww_site_is_global_load(site) && !site->is_claimed && site->loop) {
            ww_draft_reduce_waiting(draft, site, 1 / LOADS_PER_UNROLLED_WAIT);
        }
    }
    ww_draft_locate(draft);
    draft->is_evident = true;
    ww_draft_evidence(draft, "repeated_accesses", repeats, WW_ORIGIN_COUNTER,
                      "%s of the kernel's global accesses go to an address that the same thread "
                      "has just used",
                      ww_percent_text(subject->arena, repeats / all));
    if (stores > 0) {
        ww_draft_title(draft, "A running result is kept in global memory");
        ww_draft_advise(draft, "keep the running result in a register", "fix",
                        "The compiler must store it in every round, since the pointers might "
                        "overlap. Keep it in a local variable and store it once, after the loop.");
    } else {
        ww_draft_title(draft, "The same value is loaded in every round of a loop");
        ww_draft_advise(draft, "load the loop's constants once", "hoist",
                        "The compiler must load it again after each store, since the pointers "
                        "might overlap. If they do not, copy it to a local variable before the "
                        "loop, or mark the pointers __restrict__.");
    }
    return true;
}

const ww_rule ww_rule_redundant_global_access = {"redundant-global-access", ww_needs_instructions,
                                                 find_redundant};

// L1 alone serves a small stencil well. Staging pays from about this many reads of each byte, and
// this many loads a thread.
static const double MIN_REUSE = 8;
static const double MIN_LOADS_PER_THREAD = 16;
// With a warm L2, DRAM traffic says nothing of reuse, so the threads of a block must show it in L1.
static const double MIN_L1_HIT_RATE = 0.3;
// How often a 16-wide tile, the usual one, uses each value that it loads.
static const double TILE_REUSE = 16;
// Shared reads by a whole warp of one address merge into vector reads, at about half the passes.
static const double BROADCAST_PASSES = 0.5;
// Tiled kernels range from one output a thread, which keeps all reads, to many, which keep few.
static const double REGISTER_REUSE_KEEP = 0.75;
// A tile's constant offsets replace most of the index arithmetic and bounds tests.
static const double INDEXING_KEEP = 0.35;

static bool is_unstaged_load(const ww_site *site) {
    return site->operation == WW_OP_LOAD && site->space == WW_SPACE_GLOBAL && !site->feeds_shared &&
           !ww_flow_is_indirect(site);
}

static void stage_in_shared(ww_draft *draft, double reuse) {
    const ww_subject *subject = draft->subject;
    double keep = 1 / fmin(reuse, TILE_REUSE);
    ww_draft_reduce(draft, keep);
    WW_EACH_CULPRIT(site, draft) {
        double passes = site->counts[WW_AT_IDEAL_SECTORS] / WW_SECTORS_PER_LINE;
        bool is_broadcast = site->counts[WW_AT_SECTORS] <=
                            fmin(2 * site->executed, site->counts[WW_AT_TAG_REQUESTS]);
        double least = is_broadcast && site->instruction->width_bytes <= 4 ? BROADCAST_PASSES : 1;
        ww_draft_add(draft, WW_OP_LOAD, REGISTER_REUSE_KEEP * fmax(passes, least * site->executed));
        ww_draft_add(draft, WW_OP_STORE, keep * site->executed);
    }
    WW_EACH_SITE(site, subject) {
        bool is_integer = site->operation >= WW_OP_MOVE && site->operation <= WW_OP_UNIFORM;
        if (is_integer && !site->carries_data && !site->is_claimed) {
            ww_load_reduce(&draft->after, &site->cost, INDEXING_KEEP);
        }
    }
}

static bool find_missing_reuse(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double loads = ww_draft_blame(draft, is_unstaged_load);
    // A warp of a few threads uses only part of each sector, which is no reuse.
    double bytes = ww_draft_count(draft, WW_AT_IDEAL_SECTORS) *
                   fmin(WW_SECTOR_BYTES, 4 * subject->block_lanes);
    double reuse = bytes / fmax(1, ww_subject_metric(subject, WW_DRAM_READ_BYTES));
    if (!(loads >= MIN_LOADS_PER_THREAD * subject->warps && reuse >= MIN_REUSE &&
          ww_subject_metric(subject, WW_L1_HIT_RATE) >= MIN_L1_HIT_RATE) ||
        ww_subject_uses_tensor_cores(subject)) {
        return false;
    }
    stage_in_shared(draft, reuse);
    ww_draft_locate(draft);
    draft->is_refinement = true;
    draft->doubt = WW_DOUBT_REWRITE;
    ww_draft_title(draft, "Threads load the same global data over and over");
    ww_draft_evidence(draft, "loads_per_dram_byte", reuse, WW_ORIGIN_COUNTER,
                      "Each thread makes %s loads, and each byte from DRAM is loaded %s times",
                      ww_count_text(subject->arena, loads / subject->warps),
                      ww_count_text(subject->arena, reuse));
    ww_draft_advise(
        draft, "stage the reused data in shared memory", "fix",
        "Let the block load each tile once into shared memory and work from there. "
        "Computing several outputs per thread takes the gain to the top of the range, or beyond.");
    return true;
}

const ww_rule ww_rule_missing_reuse = {"missing-reuse", ww_needs_instructions, find_missing_reuse};
