add_layer(report USES base analysis PACKAGES jansson zlib)
include(html/embed.cmake)
