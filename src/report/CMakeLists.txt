add_layer(report USES base protocol analysis PACKAGES jansson zlib)
include(html/embed.cmake)
