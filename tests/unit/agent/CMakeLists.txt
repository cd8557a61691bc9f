# The agent as a whole only works inside a recorded program, so each test takes just its own file.
add_executable(agent_test_weights test_weights.c ${PROJECT_SOURCE_DIR}/src/agent/sampling/weights.c)
target_include_directories(agent_test_weights PRIVATE ..)
target_link_libraries(agent_test_weights PRIVATE sanitizers PkgConfig::cmocka m)
add_test(NAME agent_test_weights COMMAND agent_test_weights)
