cmake_minimum_required(VERSION 3.16)
project(ompscope VERSION 0.1.0 LANGUAGES C)

option(OMPSCOPE_TESTS "Build the unit tests" OFF)
option(OMPSCOPE_WERROR "Treat warnings as errors" OFF)
option(OMPSCOPE_SANITIZE "Build everything but the agent with ASan and UBSan; needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE OMPSCOPE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${OMPSCOPE_WERROR}>:-Werror>)
# RHEL 8's GCC gives these for sound code.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  add_compile_options(-Wno-main -Wno-misleading-indentation -Wno-missing-field-initializers)
endif()
include_directories(src)

find_package(PkgConfig REQUIRED)
include(cmake/layers.cmake)

foreach(folder base protocol unwind agent symbols profile model host stream outside record
        query analysis report cli)
  add_subdirectory(src/${folder})
endforeach()

add_subdirectory(bench/synthetic)
include(cmake/package.cmake)

if(OMPSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  if(OMPSCOPE_SANITIZE)
    add_subdirectory(tests/fuzz)
  endif()
endif()
