// Rules on the inner loop of a tiled product on the ordinary pipes.
#include "advise/rule.h"

#include "base/map.h"

// A thread with 4 x 4 results needs a third of a pass through shared memory for each multiply-add,
// and one with a single result needs over one.
static const double MIN_PASSES_PER_PRODUCT = 0.7;
static const double MIN_PRODUCTS_PER_STORE = 4; // as with a tile of 8 x 8
static const double REGISTER_TILE_SIDE = 4;
// Fewer threads then do the work, and each SM should keep this many warps.
static const double MIN_TILED_WARPS = 8;

static bool is_shared_store(const ww_site *site) {
    return (site->operation == WW_OP_STORE && site->space == WW_SPACE_SHARED) ||
           site->operation == WW_OP_ASYNC_COPY;
}

static bool is_tile_read(const ww_site *site) {
    return ww_site_is_shared_load(site) && site->loop;
}

// With side x side results a thread, all but the products and their stores serve `side` times as
// much work, and the thread has that many more independent sums to wait on at once.
static void tile_registers(ww_draft *draft, double side) {
    const ww_subject *subject = draft->subject;
    WW_EACH_SITE(site, subject) {
        if (ww_site_is_staged_product(site)) {
            ww_draft_reduce_waiting(draft, site, 1 / side);
        } else if (site->loop) {
            ww_load_reduce(&draft->after, &site->cost, 1 / side);
        }
    }
    draft->after.blocks /= side * side;
    draft->after.resident_warps =
        fmin(fmax(MIN_TILED_WARPS, subject->load.resident_warps / 2),
             fmin(subject->load.resident_warps, subject->warps / subject->sm_count / side / side));
}

static bool find_missing_register_tile(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double products = ww_sites_count(subject, ww_site_is_staged_product, WW_AT_EXECUTED);
    double loads = ww_draft_blame(draft, is_tile_read);
    double passes = ww_draft_count(draft, WW_AT_IDEAL_WAVEFRONTS);
    double side =
        fmin(REGISTER_TILE_SIDE, floor(sqrt(subject->warps / subject->sm_count / MIN_TILED_WARPS)));
    // Without a barrier the data is each thread's own, and with many stores it is being exchanged.
    bool is_tile = ww_sites_executed(subject, WW_OP_BARRIER) > 0 &&
                   products >= MIN_PRODUCTS_PER_STORE *
                                   ww_sites_count(subject, is_shared_store, WW_AT_EXECUTED);
    if (loads == 0 || !is_tile || 2 * products < loads ||
        passes < MIN_PASSES_PER_PRODUCT * products || !(side >= 2) ||
        ww_subject_uses_tensor_cores(subject)) {
        return false;
    }
    tile_registers(draft, side);
    ww_draft_locate(draft);
    draft->is_refinement = true;
    draft->doubt = WW_DOUBT_REWRITE;
    ww_draft_title(draft, "Each value from shared memory serves too few multiplications");
    ww_draft_evidence(draft, "shared_passes_per_product", passes / products, WW_ORIGIN_COUNTER,
                      "Each multiply-add needs %.1f passes through shared memory",
                      passes / products);
    ww_draft_advise(draft, "compute several results per thread", "fix",
                    "Give each thread %.0f x %.0f times as many results, in registers, and enlarge "
                    "the block's tile to match. Each value that it loads then serves a whole row "
                    "or column of them.",
                    side, side);
    return true;
}

const ww_rule ww_rule_missing_register_tile = {"missing-register-tile", ww_needs_instructions,
                                               find_missing_register_tile};

// The cycles that each multiply-add still loses in the best tiled products.
static const double USUAL_BANK_CYCLES = 0.17;
static const double MIN_BANK_CYCLES = 0.35;
// The rest of the lost time hides other waits, which then show. 0.7 to 0.8 on an H200.
static const double RECOVERED_SHARE = 0.75;

static bool is_float_tile_product(const ww_site *site) {
    return site->operation == WW_OP_FP32_FMA && site->loop && ww_site_is_staged_product(site);
}

// A vector, and one value that some of its words are multiplied by.
typedef struct {
    const ww_site *vector, *other;
    uintptr_t other_register;
} pairing;

static unsigned *words_paired(ww_map *pairings, const ww_site *product, int factor) {
    pairing key = {product->producers[factor], product->producers[!factor],
                   product->instruction->sources[!factor]};
    return WW_MAP_ENTRY(pairings, key, unsigned);
}

// The words of a vector that runs along the results all meet the same other factor. Those of one
// that runs along the sum belong to different steps, and so never do.
static void blame_vectors_along_sum(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    ww_map pairings = {.arena = subject->arena};
    WW_EACH_SITE(site, subject) {
        for (int factor = 0; factor < 2 && is_float_tile_product(site); factor++) {
            *words_paired(&pairings, site, factor) |= 1U << site->instruction->sources[factor] % 4;
        }
    }
    WW_EACH_SITE(site, subject) {
        for (int factor = 0; factor < 2 && is_float_tile_product(site); factor++) {
            unsigned words = *words_paired(&pairings, site, factor);
            if (site->producers[factor]->instruction->width_bytes > 4 && !(words & (words - 1)) &&
                !site->is_claimed) {
                ww_draft_blame_site(draft, site);
                break;
            }
        }
    }
}

static bool find_register_bank_conflict(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    blame_vectors_along_sum(draft);
    double products = ww_draft_count(draft, WW_AT_EXECUTED), cycles = 0;
    WW_EACH_CULPRIT(site, draft) {
        cycles += ww_site_bank_cycles(subject, site);
    }
    // With fewer products than that for each pass, shared memory is the limit.
    if (2 * products < subject->executed || cycles < MIN_BANK_CYCLES * products ||
        ww_sites_count(subject, is_tile_read, WW_AT_IDEAL_WAVEFRONTS) >=
            MIN_PASSES_PER_PRODUCT * products) {
        return false;
    }
    double lost_ns = ww_cost_time(subject, (cycles - USUAL_BANK_CYCLES * products) /
                                               subject->architecture->schedulers);
    ww_draft_drop_stall(draft, WW_ISSUE, RECOVERED_SHARE * lost_ns);
    ww_draft_locate(draft);
    draft->is_refinement = true;
    ww_draft_title(draft, "The multiply-adds wait for operands in the same register bank");
    ww_draft_evidence(draft, "bank_cycles_per_product", 1 + cycles / products, WW_ORIGIN_COMPILER,
                      "Each needs %.2f cycles to read its registers, where %.2f can be had",
                      1 + cycles / products, 1 + USUAL_BANK_CYCLES);
    ww_draft_advise(draft, "transpose the tile in shared memory", "fix",
                    "One tile is read in vectors that run along the sum, which puts all its "
                    "factors for a step in one bank. Store it with the sum's index first, and let "
                    "each thread's rows and columns be neighbours, in fours.");
    return true;
}

const ww_rule ww_rule_register_bank_conflict = {"register-bank-conflict", ww_needs_machine_code,
                                                find_register_bank_conflict};
