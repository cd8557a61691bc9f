// Compares a query with sequences that are sorted by length.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

static int edit_distance(const std::string &one, const std::string &other)
{
    std::vector<int> row(other.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (char letter : one) {
        int diagonal = row[0]++;
        for (size_t at = 1; at < row.size(); at++) {
            int best =
                std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter != other[at - 1])});
            diagonal = row[at];
            row[at] = best;
        }
    }
    return row.back();
}

int main()
{
    std::vector<std::string> sequences(120);
    unsigned state = 1;
    for (size_t at = 0; at < sequences.size(); at++)
        while (sequences[at].size() < 50 + at * at / 4)
            sequences[at] += "ACGT"[(state = state * 69069 + 1) >> 30];
    long total = 0;
#pragma omp parallel for reduction(+ : total)
    for (size_t at = 0; at < sequences.size(); at++)
        total += edit_distance(sequences[at], sequences[70]);
    std::printf("%ld\n", total);
}
