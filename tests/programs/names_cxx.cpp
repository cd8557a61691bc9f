// A region in a class template, and a lock that is taken deep in the C++ library's headers.
#include <mutex>

namespace grid
{
static std::mutex guard;
static int refinements;

static void count()
{
    std::lock_guard<std::mutex> held(guard); // the mutex
    refinements++;
}

template <class Value> struct Mesh {
    void refine(Value, int)
    {
#pragma omp parallel // the region
        count();
    }
};
} // namespace grid

int main()
{
    grid::Mesh<double>().refine(0.5, 2);
    return grid::refinements == 0;
}
