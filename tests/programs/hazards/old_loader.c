// Preloaded, this makes the loader look as it did before glibc 2.35: it can find no object.
int _dl_find_object(void *address, void *result)
{
    (void)address, (void)result;
    return -1;
}
