// Ranks the pages of a graph in which the oldest have most of the links.
#include <cmath>
#include <cstdio>
#include <vector>

int main()
{
    const int pages = 50000;
    std::vector<std::vector<int>> links(pages);
    unsigned state = 1;
    for (int page = 0; page < pages; page++)
        for (int link = 0; link < 1500 / std::sqrt(page + 1.0); link++)
            links[page].push_back((state = state * 69069 + 1) / 7 % pages);
    std::vector<double> rank(pages, 1), next(pages);
    for (int round = 0; round < 400; round++) {
#pragma omp parallel for
        for (size_t page = 0; page < links.size(); page++) {
            double sum = 0;
            for (int source : links[page])
                sum += rank[source];
            next[page] = 0.15 + 0.05 * sum;
        }
        rank.swap(next);
    }
    std::printf("%.6f\n", rank[0]);
}
