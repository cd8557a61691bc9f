find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_package(zydis 4 REQUIRED)

add_layer(symbols USES base protocol ${IBERTY_LIBRARY} Zydis::Zydis
  PACKAGES libdw libelf capstone>=4 capstone<6 zlib)
target_include_directories(symbols SYSTEM PRIVATE ${IBERTY_INCLUDE})
