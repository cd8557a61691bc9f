add_layer(host USES base protocol unwind symbols PACKAGES libelf)
target_link_libraries(host PUBLIC pfm)
