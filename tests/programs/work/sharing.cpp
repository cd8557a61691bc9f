// Contended cache lines behind the standard library's classes. The argument names one program, and
// -DFIXED removes each flaw.
#include <atomic>
#include <cstdio>
#include <memory>
#include <omp.h>
#include <string>
#include <vector>

namespace
{

constexpr long ROUNDS = 12000000;

struct Material {
    double density = 2;
};

#ifdef FIXED
using Handle = const std::shared_ptr<Material> &;
#else
using Handle = std::shared_ptr<Material>;
#endif

__attribute__((noinline)) double mass(Handle material, long volume)
{
    return material->density * static_cast<double>(volume);
}

double shared_owner()
{
    auto material = std::make_shared<Material>();
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long round = 0; round < ROUNDS; round++)
        sum += mass(material, round); // CAUSE shared_owner
    return sum;
}

struct Counter {
#ifdef FIXED
    alignas(128)
#endif
        std::atomic<long> events{0};
};

double own_counters()
{
    std::vector<Counter> counters(omp_get_max_threads());
#pragma omp parallel
    {
        int me = omp_get_thread_num();
        for (long round = 0; round < 3 * ROUNDS; round++)
            counters[me].events.fetch_add(round); // CAUSE own_counters
    }
    return static_cast<double>(counters[0].events);
}

} // namespace

int main(int argc, char **argv)
{
    std::string name = argc == 2 ? argv[1] : "";
    if (name != "shared_owner" && name != "own_counters")
        return 2;
    std::printf("%g\n", name == "shared_owner" ? shared_owner() : own_counters());
}
