# Cross-builds for aarch64, with the libraries unpacked under $AARCH64_SYSROOT or, if that is not
# set, installed as the system's arm64 packages. Tests run under qemu-user.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)

set(root "$ENV{AARCH64_SYSROOT}")
set(ENV{PKG_CONFIG_LIBDIR} "${root}/usr/lib/aarch64-linux-gnu/pkgconfig:${root}/usr/share/pkgconfig")
if(root)
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${root})
  set(CMAKE_SYSROOT ${root})
  list(APPEND CMAKE_CROSSCOMPILING_EMULATOR -L ${root})
  foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
  endforeach()
endif()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
