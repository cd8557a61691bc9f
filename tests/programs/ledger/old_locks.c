// Uses the first version of libgomp's nest lock, which is smaller than today's.
#include <stdio.h>

__asm__(".symver old_init, omp_init_nest_lock@OMP_1.0\n"
        ".symver old_set, omp_set_nest_lock@OMP_1.0\n"
        ".symver old_test, omp_test_nest_lock@OMP_1.0\n"
        ".symver old_unset, omp_unset_nest_lock@OMP_1.0");
void old_init(void *), old_set(void *), old_unset(void *);
int old_test(void *);

int main(void)
{
    struct {
        int lock[2];
        long guard;
    } memory = {{0, 0}, 42};
    old_init(&memory);
    old_set(&memory); // set
    printf("depth %d, guard %ld\n", old_test(&memory), memory.guard);
    old_unset(&memory);
    old_unset(&memory);
    return 0;
}
