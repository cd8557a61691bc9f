add_layer(recorder USES base unwind symbols profile PACKAGES hwloc libelf zlib)
target_link_libraries(recorder PUBLIC pfm)
