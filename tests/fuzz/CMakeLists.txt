# Each fuzz_NAME.c is a libFuzzer program. It may use any layer, and the random profiles and command
# lines of the unit tests.

set(unit_tests ${PROJECT_SOURCE_DIR}/tests/unit)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(target ${source} NAME_WE)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE cli unwind)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()

target_sources(fuzz_profile PRIVATE ${unit_tests}/cli/random_profile.c ${unit_tests}/cli/random_view.c)
target_include_directories(fuzz_profile PRIVATE ${unit_tests})
