add_layer(unwind)
