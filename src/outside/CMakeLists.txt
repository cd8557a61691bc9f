add_layer(outside USES base protocol unwind symbols host stream)
