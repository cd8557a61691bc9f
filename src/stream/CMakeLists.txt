add_layer(stream USES base protocol profile model host PACKAGES hwloc>=2.1 zlib)
