add_layer(recorder USES base unwind symbols profile PACKAGES hwloc)
target_link_libraries(recorder PUBLIC pfm)
