add_layer(analysis USES base protocol symbols profile PACKAGES hwloc)
