// Rules on matrix products: tensor cores that are not used, not fed, or driven the old way.
#include "advise/rule.h"

#include "advise/library.h"
#include "advise/products.h"

// In a matrix product, each element from DRAM takes part in at least this many multiply-adds.
static const double MIN_PRODUCT_INTENSITY = 24;
// A 16 x 16 x 16 product, and what a plain tiled kernel spends on one besides the tensor cores.
static const double MULTIPLY_ADDS_PER_TILE = 4096;
static const double LOADS_PER_TILE = 10;
// The share of the tensor peak that a first kernel reaches, and that a vendor library does.
static const double FIRST_KERNEL_CEILING = 0.5;
static const double LIBRARY_CEILING = 0.8;
// On Hopper, mma.sync keeps the tensor cores busy for longer than wgmma does for the same product.
// Measured on an H200.
static const double LEGACY_RATE = 0.65;
static const int FIRST_WITH_INT8 = 72, FIRST_WITH_TF32 = 80, HOPPER = 90;

// The library then picks a kernel that is bound by its tensor cores, and needs this long on them.
static void switch_library_kernel(ww_draft *draft, double tensor_ns) {
    ww_draft_reduce_launch(draft, fmin(1, tensor_ns / ww_load_time(&draft->subject->load) / 2));
    draft->after.cost.busy_ns[WW_TENSOR] = tensor_ns;
}

static bool find_unused_in_library(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    const ww_architecture *chip = subject->architecture;
    if (!ww_library_is_fp32_product(subject->kernel->name) ||
        chip->compute_capability < FIRST_WITH_TF32) {
        return false;
    }
    double rate_gain =
        chip->tensor_fp16_lanes / 2.0 / chip->fp32_lanes; // TF32 has half FP16's rate
    const double *busy_ns = subject->load.cost.busy_ns;
    switch_library_kernel(draft, fmax(busy_ns[WW_FMA], busy_ns[WW_SM_OTHER]) / rate_gain /
                                     LIBRARY_CEILING);
    ww_draft_title(draft, "A float matrix product or convolution runs without tensor cores");
    ww_draft_evidence(draft, "tensor_rate_ratio", rate_gain, WW_ORIGIN_DATASHEET,
                      "This is the library's FP32 kernel; the GPU's TF32 peak is %s as high",
                      ww_factor_text(subject->arena, rate_gain));
    return true;
}

// The loops give way to a plain wmma kernel. Its tensor cores take 16 bits of each operand a lane,
// so narrower elements go through them, and through the loads, that much faster.
static bool move_to_tensor_cores(ww_draft *draft, ww_products found, double element_bytes) {
    const ww_subject *subject = draft->subject;
    double products = found.count;
    double intensity = products / (ww_subject_metric(subject, WW_DRAM_BYTES) / element_bytes);
    if (!(intensity >= MIN_PRODUCT_INTENSITY) || ww_draft_blame(draft, found.is_one) == 0) {
        return false;
    }
    const ww_loop *innermost = ww_draft_locate(draft)->loop;
    if (ww_products_are_of_filter(subject, innermost)) {
        return false;
    }
    WW_EACH_SITE(site, subject) {
        // A loop around the product's own that stores the results does so once for each, and stays.
        bool is_per_result = site->loop && site->loop->stores && !innermost->stores;
        if (site->loop && !site->feeds_shared && !is_per_result) {
            ww_load_reduce(&draft->after, &site->cost, 0);
            site->is_claimed = true;
        }
    }
    double as_halves = products * element_bytes / 2;
    ww_draft_add(draft, WW_OP_LOAD, LOADS_PER_TILE * as_halves / MULTIPLY_ADDS_PER_TILE);
    draft->after.cost.busy_ns[WW_TENSOR] =
        ww_cost_time(subject, as_halves / subject->architecture->tensor_fp16_lanes) /
        FIRST_KERNEL_CEILING;
    ww_draft_evidence(
        draft, element_bytes == 1 ? "int8_multiply_adds" : "half_multiply_adds", products,
        WW_ORIGIN_COUNTER,
        "The ordinary pipes do %s multiply-adds of %.0f-bit inputs, %s per element read",
        ww_count_text(subject->arena, products), 8 * element_bytes,
        ww_count_text(subject->arena, intensity));
    return true;
}

static bool find_unused_for_bytes(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    if (subject->architecture->compute_capability < FIRST_WITH_INT8 ||
        !move_to_tensor_cores(draft, ww_products_of_bytes(subject), 1)) {
        return false;
    }
    ww_draft_title(draft, "An 8-bit matrix product runs without tensor cores");
    ww_draft_advise(draft, "use the tensor cores", "bytes",
                    "Write the product with 8-bit wmma fragments on tiles in shared memory, as the "
                    "estimate assumes, or call cublasGemmEx, which is faster still. The sums stay "
                    "exact.");
    return true;
}

static bool find_unused(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    draft->doubt = WW_DOUBT_REWRITE;
    if (subject->architecture->tensor_fp16_lanes == 0 || ww_subject_uses_tensor_cores(subject)) {
        return false;
    }
    if (subject->kernel->library) {
        return find_unused_in_library(draft);
    }
    if (find_unused_for_bytes(draft)) {
        return true;
    }
    // The bytes' products may have been blamed before they turned out to be a filter's.
    if (draft->culprits.count > 0) {
        return false;
    }
    if (!move_to_tensor_cores(draft, ww_products_of_halves(subject), 2)) {
        return false;
    }
    ww_draft_title(draft, "A half-precision matrix product runs without tensor cores");
    ww_draft_advise(draft, "use the tensor cores", "fix",
                    "Write the product with wmma fragments on tiles in shared memory, as the "
                    "estimate assumes, or call cuBLAS, which is faster still.");
    return true;
}

static const char *needs_product(const ww_subject *subject) {
    return subject->kernel->library ? ww_needs_launch(subject) : ww_needs_instructions(subject);
}

const ww_rule ww_rule_tensor_cores_unused = {"tensor-cores-unused", needs_product, find_unused};

// Tensor cores this busy are fed well enough.
static const double FED_UTILIZATION = 0.5;
// A warp with 4 x 4 tiles loads half a fragment per product, which is one pass of L1 for each
// matrix instruction. This many passes show that it reuses next to nothing.
static const double WELL_FED_PASSES = 1.5;
static const double UNDERFED_PASSES = 3.5;

static bool is_fragment_load(const ww_site *site) {
    return site->feeds_mma && site->space != WW_SPACE_LOCAL;
}

static bool find_underfed_in_library(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double utilization = subject->utilizations[WW_TENSOR];
    if (!ww_library_is_unaligned(subject->kernel->name) || !(utilization > 0)) {
        return false;
    }
    double rate = subject->architecture->compute_capability == HOPPER ? LEGACY_RATE : 1;
    switch_library_kernel(draft, subject->load.cost.busy_ns[WW_TENSOR] * rate / LIBRARY_CEILING);
    ww_draft_title(draft, "Unaligned matrices force the library to load them element by element");
    ww_draft_evidence(draft, "tensor_utilization", utilization, WW_ORIGIN_COUNTER,
                      "This is its kernel for unaligned data, and the tensor cores are %s busy",
                      ww_percent_text(subject->arena, utilization));
    return true;
}

static bool find_underfed(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    if (subject->kernel->library) {
        return find_underfed_in_library(draft);
    }
    double products = ww_sites_executed(subject, WW_OP_MMA), passes = 0, from_global = 0;
    ww_draft_blame(draft, is_fragment_load);
    WW_EACH_CULPRIT(site, draft) {
        from_global += site->counts[WW_AT_TAG_REQUESTS];
        passes += site->counts[WW_AT_IDEAL_WAVEFRONTS] + site->counts[WW_AT_TAG_REQUESTS];
    }
    if (products == 0 || passes < UNDERFED_PASSES * products ||
        !(subject->utilizations[WW_TENSOR] < FED_UTILIZATION)) {
        return false;
    }
    ww_draft_locate(draft);
    ww_draft_reduce(draft, 0);
    // The fragments from shared memory, and as much again to fill the tiles.
    ww_draft_add(draft, WW_OP_LOAD, (from_global > 0 ? 3 : 1) * WELL_FED_PASSES * products);
    draft->after.cost.busy_ns[WW_TENSOR] /= FIRST_KERNEL_CEILING * LEGACY_RATE;
    draft->doubt = WW_DOUBT_REWRITE;
    draft->is_refinement = from_global == 0;
    ww_draft_title(draft, from_global > 0
                              ? "Tensor cores wait for fragments straight from global memory"
                              : "Tensor cores wait for fragments that are used only once");
    ww_draft_evidence(
        draft, "tensor_utilization", subject->utilizations[WW_TENSOR], WW_ORIGIN_COUNTER,
        "The tensor cores are %s busy, and each matrix instruction needs %s passes through L1",
        ww_percent_text(subject->arena, subject->utilizations[WW_TENSOR]),
        ww_count_text(subject->arena, passes / products));
    ww_draft_advise(draft, "reuse each fragment", "fix",
                    "Stage the block's tiles in shared memory, and give each warp several output "
                    "tiles, so that each fragment serves several products.");
    return true;
}

const ww_rule ww_rule_tensor_underfed = {"tensor-underfed", needs_product, find_underfed};

static const double MIN_LOAD_WAIT = 0.2; // of the warps' time
// A second stage hides the wait only as far as the products last.
static const double TWO_STAGE_KEEP = 0.45;

static bool is_tile_load(const ww_site *site) {
    return site->space == WW_SPACE_GLOBAL && site->feeds_shared && site->loop;
}

static bool find_unpipelined(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double share = ww_subject_stall_share(subject, WW_STALL_LONG_SCOREBOARD);
    if (!ww_subject_uses_tensor_cores(subject) || !(share >= MIN_LOAD_WAIT) ||
        ww_sites_executed(subject, WW_OP_ASYNC_COPY) + ww_sites_executed(subject, WW_OP_BULK_COPY) >
            0 ||
        ww_draft_blame(draft, is_tile_load) == 0) {
        return false;
    }
    WW_EACH_CULPRIT(site, draft) {
        ww_draft_reduce_waiting(draft, site, TWO_STAGE_KEEP);
    }
    ww_draft_locate(draft);
    draft->is_refinement = true;
    draft->doubt = WW_DOUBT_REWRITE;
    ww_draft_title(draft, "Each tile is loaded only after the last one has been used");
    ww_draft_evidence(draft, "stall_long_scoreboard",
                      ww_subject_metric(subject, WW_STALL_CYCLES + WW_STALL_LONG_SCOREBOARD),
                      WW_ORIGIN_COUNTER, "Warps spend %s of their time waiting for global loads",
                      ww_percent_text(subject->arena, share));
    bool has_async = subject->architecture->compute_capability >= FIRST_WITH_TF32;
    ww_draft_advise(
        draft, "load the next tile during the products", has_async ? "fix" : NULL,
        "Keep two tiles in shared memory, and fetch the next %s while this one is used.",
        has_async ? "with asynchronous copies" : "into registers");
    return true;
}

const ww_rule ww_rule_unpipelined_loads = {"unpipelined-loads", ww_needs_instructions,
                                           find_unpipelined};

// Below this, the kernel has other troubles than its choice of instruction.
static const double LEGACY_BOUND_UTILIZATION = 0.4;

// One warpgroup instruction replaces dozens, and reads its operands from shared memory itself.
static const double WARPGROUP_KEEP = 0.25;

static bool is_warp_product(const ww_site *site) {
    return site->operation == WW_OP_MMA;
}

static bool find_legacy(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double utilization = subject->utilizations[WW_TENSOR];
    // Doubles have no warpgroup instruction.
    if (subject->architecture->compute_capability != HOPPER ||
        !(utilization >= LEGACY_BOUND_UTILIZATION) || subject->utilizations[WW_FP64] > 0 ||
        ww_draft_blame(draft, is_warp_product) == 0) {
        return false;
    }
    ww_draft_locate(draft);
    WW_EACH_SITE(site, subject) {
        ww_load_reduce(&draft->after, &site->cost, site->loop ? WARPGROUP_KEEP : 1);
    }
    draft->after.cost.busy_ns[WW_TENSOR] = subject->load.cost.busy_ns[WW_TENSOR] * LEGACY_RATE;
    draft->is_refinement = true;
    draft->doubt = WW_DOUBT_REWRITE;
    ww_draft_title(draft, "Warp-wide matrix instructions cannot reach this GPU's peak");
    ww_draft_evidence(draft, "tensor_utilization", utilization, WW_ORIGIN_COUNTER,
                      "The tensor cores are %s busy, but mma.sync and wmma drive them at two "
                      "thirds of their rate",
                      ww_percent_text(subject->arena, utilization));
    ww_draft_advise(draft, "move to warpgroup matrix instructions", "fix",
                    "Use wgmma (compile for sm_90a), most easily through cuBLAS or CUTLASS 3.");
    return true;
}

const ww_rule ww_rule_legacy_mma = {"legacy-mma", ww_needs_instructions, find_legacy};
