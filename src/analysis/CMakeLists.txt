add_layer(analysis USES base symbols profile PACKAGES hwloc)
