// Searches a sorted table for many keys, two to a chunk.
#include <algorithm>
#include <cstdio>
#include <vector>

int main()
{
    std::vector<unsigned> table(20000);
    for (unsigned at = 0; at < table.size(); at++)
        table[at] = at * 5;
    long found = 0;
#pragma omp parallel for schedule(dynamic, 2) reduction(+ : found)
    for (unsigned key = 0; key < 12000000; key++)
        found += std::binary_search(table.begin(), table.end(), key / 120);
    std::printf("%ld\n", found);
}
