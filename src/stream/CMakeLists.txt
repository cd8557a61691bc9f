add_layer(stream USES base protocol profile model host PACKAGES hwloc zlib)
