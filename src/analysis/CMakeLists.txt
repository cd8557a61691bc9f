add_layer(analysis USES base protocol symbols profile query PACKAGES hwloc)
