add_layer(profile USES base protocol PACKAGES sqlite3>=3.26 zlib)
