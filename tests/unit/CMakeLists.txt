# tests/unit/LAYER/test_NAME.c is one cmocka program, linked with that layer and the other C files of
# its folder. A folder with needs of its own has its own CMakeLists.txt.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET GLOBAL cmocka)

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
  set(support ${layer}_test_support)
  if(helpers)
    add_library(${support} STATIC ${helpers})
    set(scope PUBLIC)
  else()
    add_library(${support} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(${support} ${scope} ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${support} ${scope} ${layer} PkgConfig::cmocka)
  foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    set(target ${layer}_${name})
    add_executable(${target} ${source})
    target_link_libraries(${target} PRIVATE ${support})
    add_test(NAME ${target} COMMAND ${target})
  endforeach()
endforeach()

# This test takes as long as all others together, so CTest should start it first.
set_tests_properties(cli_test_random_profiles PROPERTIES COST 100)
