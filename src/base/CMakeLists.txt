add_layer(base)
