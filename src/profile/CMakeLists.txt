add_layer(profile USES base PACKAGES sqlite3)
