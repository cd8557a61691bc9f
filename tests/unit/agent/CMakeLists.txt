# The agent as a whole only works inside a recorded program, so each test takes just its own files.
set(sampling ${PROJECT_SOURCE_DIR}/src/agent/sampling)
add_executable(agent_test_weights test_weights.c ${sampling}/weights.c ${sampling}/instants.c)
target_include_directories(agent_test_weights PRIVATE ..)
target_link_libraries(agent_test_weights PRIVATE sanitizers PkgConfig::cmocka m)
add_test(NAME agent_test_weights COMMAND agent_test_weights)

# The ledger runs whole, in a simulated process.
file(GLOB ledger CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/agent/ledger/*.c)
add_library(simulated_ledger STATIC simulation.c ${ledger}
    ${PROJECT_SOURCE_DIR}/src/protocol/snapshots.c)
target_include_directories(simulated_ledger PUBLIC ..)
target_link_libraries(simulated_ledger PUBLIC sanitizers PkgConfig::cmocka)
target_link_options(simulated_ledger PUBLIC LINKER:--wrap=clock_gettime,--wrap=getrusage)
foreach(name locks teams throttle)
  add_executable(agent_test_${name} test_${name}.c)
  target_link_libraries(agent_test_${name} PRIVATE simulated_ledger)
  add_test(NAME agent_test_${name} COMMAND agent_test_${name})
endforeach()
