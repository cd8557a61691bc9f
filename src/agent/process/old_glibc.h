// Binds the functions that glibc 2.32 and 2.34 moved into libc to their first versions, so that an
// agent built on a new system loads on an old one. Every file of the shared agent includes it.
#pragma once

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

#define BIND_OLD(name) __asm__(".symver " #name "," #name "@" FIRST_GLIBC)

BIND_OLD(dladdr);
BIND_OLD(dlerror);
BIND_OLD(dlopen);
BIND_OLD(dlsym);
BIND_OLD(dlvsym);
BIND_OLD(pthread_attr_getstacksize);
BIND_OLD(pthread_key_create);
BIND_OLD(pthread_setspecific);
