add_layer(model USES base protocol symbols profile)
