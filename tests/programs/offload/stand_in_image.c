// Registers a program's own target regions as the code for the device of stand_in_plugin.c, in
// place of an offloading compiler. GCC's start files mark the ends of its table of them.
extern void *__offload_func_table[], *__offload_funcs_end[];

void GOMP_offload_register_ver(unsigned version, const void *host_table, int type,
                               const void *image);

__attribute__((constructor)) static void register_image(void)
{
    enum { FIRST_VERSION = 1 << 16, TYPE_NVPTX = 5 };
    static const void *table[4] = {__offload_func_table, __offload_funcs_end};
    GOMP_offload_register_ver(FIRST_VERSION, table, TYPE_NVPTX, table);
}
