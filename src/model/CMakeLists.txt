add_layer(model USES base protocol symbols profile)

# A checkpoint is restored byte for byte, so a damaged one may give a flag any value. No flag serves
# as an index, and ASan still watches what follows from one.
if(OMPSCOPE_SANITIZE)
  file(GLOB_RECURSE model_sources *.c)
  set_source_files_properties(${model_sources} PROPERTIES COMPILE_OPTIONS -fno-sanitize=bool)
endif()
