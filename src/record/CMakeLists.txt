add_layer(record USES base protocol symbols profile model host stream outside)
