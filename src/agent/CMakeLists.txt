# The agent runs inside the program, so it compiles its own copy of the little that it shares with
# the other folders, and is never sanitized.

file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS *.c ../unwind/*.c)
list(FILTER agent_sources EXCLUDE REGEX "/agent/static/[^/]*$")
foreach(name observe ring snapshots)
  list(APPEND agent_sources ${PROJECT_SOURCE_DIR}/src/protocol/${name}.c)
endforeach()

# Always optimised: it relies on tail calls, and on a handler that needs little stack. Its unwind
# tables let exceptions and thread cancellation pass through the wrappers. Vectorised copies of small
# structs would stall on the scalar stores just before them. Common symbols, the default before GCC
# 10, could not be made local to the static agent.
set(agent_options -O2 -fvisibility=hidden -ftls-model=initial-exec -fasynchronous-unwind-tables
    -fno-common -fno-stack-protector -fno-tree-slp-vectorize -U_FORTIFY_SOURCE)

add_library(agent SHARED ${agent_sources})
target_compile_options(agent PRIVATE ${agent_options})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/hooks/exports.map)
target_link_options(agent PRIVATE
    LINKER:-z,now,-z,relro,-z,defs,-z,nodelete,--version-script=${exports})
add_subdirectory(old_glibc)
target_link_libraries(agent PRIVATE old_dl old_pthread)
set_target_properties(agent PROPERTIES
    OUTPUT_NAME ompscope-agent
    SKIP_BUILD_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ompscope
    LINK_DEPENDS ${exports})
install(TARGETS agent DESTINATION lib/ompscope)

add_subdirectory(static)

foreach(name ompscope.h ompscope.f90)
  configure_file(${PROJECT_SOURCE_DIR}/include/${name} ${PROJECT_BINARY_DIR}/include/${name} COPYONLY)
  install(FILES ${PROJECT_SOURCE_DIR}/include/${name} DESTINATION include)
endforeach()
