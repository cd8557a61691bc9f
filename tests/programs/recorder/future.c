// Calls an entry point that no release of libgomp has yet; built as a library, it defines it.
void GOMP_construct_of_the_future(void);

#ifdef LIBRARY
void GOMP_construct_of_the_future(void)
{
}
#else
int main(void)
{
#pragma omp parallel num_threads(2)
    GOMP_construct_of_the_future();
}
#endif
