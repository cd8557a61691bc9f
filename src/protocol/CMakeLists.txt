add_layer(protocol USES base)
