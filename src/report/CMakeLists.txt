add_layer(report USES base protocol analysis PACKAGES jansson>=2.13 zlib)
include(html/embed.cmake)
