add_layer(analysis USES base profile PACKAGES hwloc)
