find_library(PFM_LIBRARY pfm REQUIRED)
add_layer(host USES base protocol unwind symbols ${PFM_LIBRARY} PACKAGES libelf)

# What these loops reach is the machine's limit only if they are optimised, whatever the build type.
set_source_files_properties(peak_kernels.c PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast;-fno-sanitize=all")
find_package(Threads REQUIRED)
target_link_libraries(host PUBLIC Threads::Threads)
