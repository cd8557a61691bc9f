# The agent as a whole only works inside a recorded program, so each test takes just its own files.
set(sampling ${PROJECT_SOURCE_DIR}/src/agent/sampling)
add_executable(agent_test_weights test_weights.c ${sampling}/weights.c ${sampling}/skipping.c)
target_include_directories(agent_test_weights PRIVATE ..)
target_link_libraries(agent_test_weights PRIVATE sanitizers PkgConfig::cmocka m)
add_test(NAME agent_test_weights COMMAND agent_test_weights)
