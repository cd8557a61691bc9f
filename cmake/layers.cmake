# Each folder of src/ is one static library, made of all its C files.

add_library(sanitizers INTERFACE)
if(OMPSCOPE_SANITIZE)
  # The fuzz targets link the same libraries, which therefore report their coverage to libFuzzer.
  set(sanitizer_flags -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  target_compile_options(sanitizers INTERFACE ${sanitizer_flags} -O1 -gline-tables-only)
  target_link_options(sanitizers INTERFACE ${sanitizer_flags})
endif()

# add_layer(NAME [USES layer-or-library...] [PACKAGES pkg-config-name...])
function(add_layer name)
  cmake_parse_arguments(LAYER "" "" "USES;PACKAGES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC sanitizers ${LAYER_USES} m)
  if(LAYER_PACKAGES)
    pkg_check_modules(${name}_packages REQUIRED IMPORTED_TARGET GLOBAL ${LAYER_PACKAGES})
    target_link_libraries(${name} PUBLIC PkgConfig::${name}_packages)
  endif()
endfunction()
