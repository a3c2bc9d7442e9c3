// Turns each document's topic counts into smoothed shares, one warp to a document. A row is 1 KB,
// so it is still in the cache when it is read again.
//
// kind: healthy
#include "../harness.cuh"

__global__ void topic_mixtures(const float *counts, float *shares, int documents, int topics,
                               float alpha) {
    int doc = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (doc >= documents) {
        return;
    }
    auto *row = reinterpret_cast<const float4 *>(counts + size_t(doc) * topics);
    auto *out = reinterpret_cast<float4 *>(shares + size_t(doc) * topics);
    float words = 0;
    for (int t = lane; t < topics / 4; t += 32) {
        float4 c = row[t];
        words += c.x + c.y + c.z + c.w;
    }
    for (int partner = 1; partner < 32; partner <<= 1) {
        words += __shfl_xor_sync(~0u, words, partner);
    }
    float each = 1.0f / (words + alpha * topics), prior = alpha * each;
    for (int t = lane; t < topics / 4; t += 32) {
        float4 c = row[t];
        out[t] = {c.x * each + prior, c.y * each + prior, c.z * each + prior, c.w * each + prior};
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int documents = 190000, topics = 256;
    float *counts = harness.random<float>(size_t(documents) * topics, 0, 20);
    float *shares = harness.output<float>(size_t(documents) * topics);
    harness.variant("healthy", [&] {
        topic_mixtures<<<(documents + 7) / 8, 256>>>(counts, shares, documents, topics, 0.1f);
    });
    return harness.finish();
}
