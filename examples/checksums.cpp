// Counts the distinct blocks of a backup by their checksums. The set needs a lock; computing the
// checksum does not, yet it is inside the critical section too.
#include "size.h"

#include <cstdint>
#include <cstdio>
#include <unordered_set>
#include <vector>

using Block = std::vector<std::uint32_t>;

static void unpack(int number, Block &block)
{
    std::uint32_t state = number % 1000;
    for (auto &word : block)
        word = state = state * 1664525 + 1013904223;
}

static std::uint64_t checksum(const Block &block)
{
    std::uint64_t hash = 14695981039346656037u;
    for (std::uint32_t word : block)
        for (int shift = 0; shift < 32; shift += 8)
            hash = (hash ^ ((word >> shift) & 0xff)) * 1099511628211u;
    return hash;
}

int main(int argc, char **argv)
{
    int blocks = scaled(4000, argc, argv);
    std::unordered_set<std::uint64_t> seen;
#pragma omp parallel
    {
        Block block(40000);
#pragma omp for schedule(dynamic)
        for (int number = 0; number < blocks; number++) {
            unpack(number, block);
#ifdef FIXED
            std::uint64_t sum = checksum(block);
#pragma omp critical
            seen.insert(sum);
#else
#pragma omp critical // FLAW
            seen.insert(checksum(block));
#endif
        }
    }
    std::printf("%zu of %d blocks are distinct\n", seen.size(), blocks);
}
