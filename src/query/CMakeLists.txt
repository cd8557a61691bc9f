add_layer(query USES base protocol symbols profile)
