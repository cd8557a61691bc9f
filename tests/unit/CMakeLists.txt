# tests/unit/LAYER/test_NAME.c is one cmocka program, linked with that layer, the other C files of
# its folder and tests/unit/support. A folder with needs of its own has its own CMakeLists.txt.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET GLOBAL cmocka)
file(GLOB shared_support CONFIGURE_DEPENDS support/*.c)

foreach(layer base protocol unwind agent symbols profile model host stream outside record
        analysis report cli)
  file(GLOB own_rules CONFIGURE_DEPENDS ${layer}/CMakeLists.txt)
  if(own_rules)
    add_subdirectory(${layer})
    continue()
  endif()
  file(GLOB tests CONFIGURE_DEPENDS ${layer}/test_*.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${layer}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    set(target ${layer}_${name})
    add_executable(${target} ${source} ${helpers} ${shared_support})
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${target} PRIVATE ${layer} PkgConfig::cmocka)
    add_test(NAME ${target} COMMAND ${target})
  endforeach()
endforeach()
